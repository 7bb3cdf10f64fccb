// Arrays whose elements never move and are never freed, so that they can be read without a lock.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>

#include "tenure/detail/huge_pages.hpp"
#include "tracker/sync.hpp"

namespace tenure::detail {

// Elements start as all zero, in chunks that double in size and take memory only once touched.
template <class T>
class StableArray {
 public:
  // The element's chunk must exist.
  T& operator[](std::size_t index) const { return *find(index); }

  // Null if the element's chunk does not exist.
  T* find(std::size_t index) const {
    const auto [chunk, offset] = locate(index);
    T* elements = chunks_[chunk].load(std::memory_order_acquire);
    return elements != nullptr ? elements + offset : nullptr;
  }

  T& ensure(std::size_t index) {
    T* element = find(index);
    return element != nullptr ? *element : add_chunk(index);
  }

 private:
  static constexpr std::size_t kFirst = 8;

  struct Place {
    std::size_t chunk;
    std::size_t offset;
  };

  static Place locate(std::size_t index) {
    const std::uint64_t biased = std::uint64_t{index} + kFirst;
    const auto top = static_cast<std::size_t>(63 ^ std::countl_zero(biased | 1));
    return {top - std::countr_zero(kFirst), biased ^ std::uint64_t{1} << top};
  }

  TENURE_COLD T& add_chunk(std::size_t index) {
    const TrackerLock lock;
    if (find(index) == nullptr) {
      const std::size_t chunk = locate(index).chunk;
      void* elements = std::calloc(kFirst << chunk, sizeof(T));
      if (elements == nullptr) throw std::bad_alloc();
      prefer_huge_pages(elements, (kFirst << chunk) * sizeof(T));
      chunks_[chunk].store(static_cast<T*>(elements), std::memory_order_release);
    }
    return (*this)[index];
  }

  std::atomic<T*> chunks_[30] = {};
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
