#include "model/memory.hpp"

#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <new>

#include "tenure/fuzz.hpp"

#pragma weak __asan_address_is_poisoned
#pragma weak __asan_region_is_poisoned

namespace tenure::model {

using fuzz::require;

bool has_address_sanitizer() { return &__asan_address_is_poisoned != nullptr; }
bool is_poisoned(const void* byte) { return __asan_address_is_poisoned(byte) != 0; }
bool has_poison(const void* begin, std::size_t bytes) {
  return __asan_region_is_poisoned(const_cast<void*>(begin), bytes) != nullptr;
}

__attribute__((no_sanitize("address"), noinline)) void scribble(const void* byte) {
  *static_cast<char*>(const_cast<void*>(byte)) = 1;
}

void* Heap::allocate(std::size_t bytes, std::size_t alignment) {
  if (refuses_(bytes)) return nullptr;
  void* block = ::operator new(bytes, std::align_val_t(alignment));
  blocks_[block] = {bytes, alignment};
  // Each word of this would pass for a live slot of generation 1.
  for (std::size_t i = 0; i < std::min<std::size_t>(bytes, 256); ++i) {
    static_cast<char*>(block)[i] = i % 4 == 0 ? 1 : 0;
  }
  return block;
}

void Heap::deallocate(void* block, std::size_t bytes, std::size_t alignment) {
  const auto given = blocks_.extract(block);
  require(given && given.mapped() == std::pair(bytes, alignment),
          "a block comes back once, with its size and alignment");
  require(!has_address_sanitizer() || !has_poison(block, bytes), "a block comes back unpoisoned");
  ::operator delete(block, std::align_val_t(alignment));
}

}  // namespace tenure::model
