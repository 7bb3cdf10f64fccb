#pragma once

#include <cstddef>
#include <cstdint>
#include <new>

#include "tenure/detail/compiler.hpp"
#include "tenure/detail/huge_pages.hpp"
#include "tenure/pool_options.hpp"

namespace tenure::detail {

// Uninitialised memory from an Allocator, given back on destruction.
class Block {
 public:
  constexpr Block() = default;

  // Empty if the allocator returns null, or if the size is beyond the address space.
  Block(const Allocator& allocator, std::uint64_t count, std::size_t size, std::size_t alignment)
      : allocator_(allocator), alignment_(alignment) {
    if (count > PTRDIFF_MAX / size) return;
    bytes_ = static_cast<std::size_t>(count) * size;
    if (allocator_.allocate != nullptr) {
      data_ = allocator_.allocate(allocator_.user, bytes_, alignment_);
      return;
    }
    data_ = over_aligned() ? ::operator new(bytes_, std::align_val_t(alignment_))
                           : ::operator new(bytes_);
    prefer_huge_pages(data_, bytes_);
  }

  Block(Block&& other) noexcept { *this = static_cast<Block&&>(other); }
  Block& operator=(Block&& other) noexcept {
    give_back();
    data_ = other.data_;
    allocator_ = other.allocator_;
    bytes_ = other.bytes_;
    alignment_ = other.alignment_;
    other.data_ = nullptr;
    return *this;
  }
  ~Block() { give_back(); }

  // Room for `count` objects of type T.
  template <class T>
  static Block of(const Allocator& allocator, std::uint64_t count) {
    return {allocator, count, sizeof(T), alignof(T)};
  }

  TENURE_INLINE void* data() const { return data_; }
  explicit operator bool() const { return data_ != nullptr; }

 private:
  bool over_aligned() const { return alignment_ > __STDCPP_DEFAULT_NEW_ALIGNMENT__; }

  void give_back() {
    if (data_ == nullptr) return;
    // Not `?:`, of which clang 14 runs both arms when they are calls of operator delete.
    if (allocator_.allocate != nullptr) {
      if (allocator_.deallocate == nullptr) return;
      allocator_.deallocate(allocator_.user, data_, bytes_, alignment_);
    } else if (over_aligned()) {
      ::operator delete(data_, std::align_val_t(alignment_));
    } else {
      ::operator delete(data_);
    }
  }

  void* data_ = nullptr;
  Allocator allocator_;
  std::size_t bytes_ = 0;
  std::size_t alignment_ = 0;
};

// Returns what `object` held and leaves it as if new.
template <class T>
T take(T& object) {
  T taken = static_cast<T&&>(object);
  object = T{};
  return taken;
}

constexpr std::size_t smaller(std::size_t a, std::size_t b) { return a < b ? a : b; }
constexpr std::size_t larger(std::size_t a, std::size_t b) { return a > b ? a : b; }

}  // namespace tenure::detail
