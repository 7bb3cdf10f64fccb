// Arrays whose elements never move and are never freed, so that they can be read without a lock.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <vector>

#include "tenure/detail/huge_pages.hpp"
#include "tracker/sync.hpp"

namespace tenure::detail {

// Zeroed memory, which LeakSanitizer finds to be in use. Needs the tracker's lock.
inline void* allocate_for_ever(std::size_t count, std::size_t size) {
  struct Blocks : std::vector<void*> {};
  void* block = immortal<Blocks>().emplace_back(std::calloc(count, size));
  if (block == nullptr) throw std::bad_alloc();
  prefer_huge_pages(block, count * size);
  return block;
}

// Elements start as all zero, in chunks that double in size and take memory only once touched.
template <class T>
class StableArray {
 public:
  // The element's chunk must exist.
  T& operator[](std::size_t index) const { return *element(origins_[chunk_of(index)], index); }

  // Null if the element's chunk does not exist.
  T* find(std::size_t index) const {
    const auto origin = atomically(origins_[chunk_of(index)]).load(std::memory_order_acquire);
    return origin != 0 ? element(origin, index) : nullptr;
  }

  T& ensure(std::size_t index) {
    T* found = find(index);
    return found != nullptr ? *found : add_chunk(index);
  }

 private:
  static constexpr std::size_t kFirst = 8;

  // A chunk holds the indices that have this highest bit; the first holds all below kFirst.
  static std::size_t chunk_of(std::size_t index) {
    return static_cast<std::size_t>(63 ^ std::countl_zero(std::uint64_t{index} | (kFirst - 1)));
  }
  static T* element(std::uintptr_t origin, std::size_t index) {
    return reinterpret_cast<T*>(origin + index * sizeof(T));
  }

  TENURE_COLD T& add_chunk(std::size_t index) {
    const TrackerLock lock;
    if (find(index) == nullptr) {
      const std::size_t first = index < kFirst ? 0 : std::bit_floor(index);
      void* chunk = allocate_for_ever(std::max(first, kFirst), sizeof(T));
      atomically(origins_[chunk_of(index)])
          .store(reinterpret_cast<std::uintptr_t>(chunk) - first * sizeof(T),
                 std::memory_order_release);
    }
    return (*this)[index];
  }

  // For each chunk, where element 0 would be if the chunk began with it. This saves the hot paths a
  // subtraction.
  std::uintptr_t origins_[32] = {};
};

// A list that only grows. Elements are added under the tracker's lock, and are whole once counted.
template <class T>
class Table {
 public:
  std::uint32_t size() const { return size_.load(std::memory_order_acquire); }
  T& operator[](std::size_t index) const { return elements_[index]; }

  template <class Fill>
  std::uint32_t add(Fill fill) {
    const std::uint32_t index = size();
    fill(*::new (&elements_.ensure(index)) T());
    size_.store(index + 1, std::memory_order_release);
    return index;
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (std::uint32_t index = 0, count = size(); index < count; ++index) visit((*this)[index]);
  }

 private:
  StableArray<T> elements_;
  std::atomic<std::uint32_t> size_ = 0;
};

}  // namespace tenure::detail
