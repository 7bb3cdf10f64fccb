// What the model knows of memory: the blocks that a pool holds, and AddressSanitizer's poison.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <utility>

namespace tenure::model {

bool has_address_sanitizer();
// These two need it.
bool is_poisoned(const void* byte);
bool has_poison(const void* begin, std::size_t bytes);

// A write that no sanitizer sees.
void scribble(const void* byte);

// An allocator that hands out garbage, and checks what it gets back.
class Heap {
 public:
  // `refuses` is asked about each request, and may throw.
  explicit Heap(std::function<bool(std::size_t bytes)> refuses) : refuses_(std::move(refuses)) {}

  void* allocate(std::size_t bytes, std::size_t alignment);
  void deallocate(void* block, std::size_t bytes, std::size_t alignment);
  bool empty() const { return blocks_.empty(); }

 private:
  std::function<bool(std::size_t)> refuses_;
  std::map<void*, std::pair<std::size_t, std::size_t>> blocks_;
};

}  // namespace tenure::model
