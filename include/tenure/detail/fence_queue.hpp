#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "tenure/detail/block.hpp"
#include "tenure/detail/slot_table.hpp"

namespace tenure::detail {

// The slots that wait for a flush: a binary heap, by fence and then by order of arrival.
// (<algorithm> has one, but would double the time that it takes to compile a pool.) While fences
// arrive in order the heap is a sorted array, whose first entry can simply be left behind.
class FenceQueue {
 public:
  struct Entry {
    std::uint64_t fence;
    std::uint64_t arrival;
    Slot slot;

    bool precedes(const Entry& other) const {
      return fence != other.fence ? fence < other.fence : arrival < other.arrival;
    }
  };

  std::size_t size() const { return size_; }
  std::uint64_t arrivals() const { return arrivals_; }
  const Entry* begin() const { return entries(); }
  const Entry* end() const { return entries() + size_; }
  bool has_due(std::uint64_t completed) const { return size_ != 0 && begin()->fence <= completed; }

  // These two are false if the allocator returns null.
  bool reserve(std::size_t capacity, const Allocator& allocator) {
    if (first_ + capacity <= capacity_) return true;
    Block block = Block::of<Entry>(allocator, capacity);
    if (!block) return false;
    if (size_ != 0) std::memcpy(block.data(), entries(), size_ * sizeof(Entry));
    block_ = take(block);
    first_ = 0;
    capacity_ = capacity;
    return true;
  }
  bool push(Slot slot, std::uint64_t fence, const Allocator& allocator) {
    if (first_ + size_ == capacity_ && !reserve(size_ < 8 ? 16 : 2 * size_, allocator))
      return false;
    const Entry entry{fence, arrivals_++, slot};
    sorted_ = size_ == 0 || (sorted_ && !entry.precedes(end()[-1]));
    std::size_t at = size_++;
    for (; at != 0 && entry.precedes(entries()[(at - 1) / 2]); at = (at - 1) / 2) {
      entries()[at] = entries()[(at - 1) / 2];
    }
    entries()[at] = entry;
    return true;
  }

  // Removes *begin().
  void pop() {
    if (sorted_) {
      first_ = --size_ != 0 ? first_ + 1 : 0;
      return;
    }
    Entry* heap = entries();
    const Entry last = heap[--size_];
    std::size_t at = 0;
    for (std::size_t child = 1; child < size_; at = child, child = 2 * at + 1) {
      if (child + 1 < size_ && heap[child + 1].precedes(heap[child])) ++child;
      if (last.precedes(heap[child])) break;
      heap[at] = heap[child];
    }
    heap[at] = last;
  }

 private:
  Entry* entries() const { return static_cast<Entry*>(block_.data()) + first_; }

  Block block_;
  std::size_t first_ = 0;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
  std::uint64_t arrivals_ = 0;
  bool sorted_ = true;
};

}  // namespace tenure::detail
