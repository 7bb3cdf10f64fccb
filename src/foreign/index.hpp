// Finds a number by a hash, in one cache line. A general hash table reads two, one after the other,
// and cannot be asked to fetch them before its lock is taken.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "tenure/detail/compiler.hpp"
#include "tracker/sync.hpp"

namespace tenure::detail {

class Index {
 public:
  struct Item {
    std::uint32_t hash = 0;  // 0 in a vacancy
    std::uint32_t value = 0;
  };

  // Needs no lock.
  void prefetch(std::uint32_t hash) const {
    __builtin_prefetch(reinterpret_cast<void*>(address_ + home(hash | 1) * sizeof(Item)), 1);
  }

  // The item with this hash whose value `matches` accepts, or null.
  template <class Matches>
  Item* find(std::uint32_t hash, Matches matches) {
    if (items_.empty()) return nullptr;
    for (std::size_t at = home(hash | 1); items_[at].hash != 0; at = next(at)) {
      if (items_[at].hash == (hash | 1) && matches(items_[at].value)) return &items_[at];
    }
    return nullptr;
  }

  void insert(std::uint32_t hash, std::uint32_t value) {
    if (3 * ++count_ > 2 * size_) grow();
    place({hash | 1, value});
  }

  // Later items move back into the gap, so that every search can end at the first vacancy.
  void erase(const Item* item) {
    auto gap = static_cast<std::size_t>(item - items_.data());
    for (std::size_t at = next(gap); items_[at].hash != 0; at = next(at)) {
      if (distance(home(items_[at].hash), at) < distance(gap, at)) continue;
      items_[std::exchange(gap, at)] = items_[at];
    }
    items_[gap] = {};
    --count_;
  }

  void clear() {
    if (std::exchange(count_, 0) != 0) items_.assign(size_, {});
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (const Item& item : items_) {
      if (item.hash != 0) visit(item.value);
    }
  }

  alignas(64) SpinLock lock;

 private:
  std::size_t home(std::uint32_t hash) const { return hash * size_.get() >> 32; }
  std::size_t next(std::size_t at) const { return at + 1 == size_ ? 0 : at + 1; }
  std::size_t distance(std::size_t from, std::size_t to) const {
    return to - from + (to < from ? size_.get() : 0);
  }

  void place(const Item& item) {
    std::size_t at = home(item.hash);
    while (items_[at].hash != 0) at = next(at);
    items_[at] = item;
  }

  TENURE_COLD void grow() {
    const std::vector<Item> old = std::exchange(items_, std::vector<Item>(size_ * 3 / 2 + 8));
    size_ = items_.size();
    address_ = reinterpret_cast<std::uintptr_t>(items_.data());
    for (const Item& item : old) {
      if (item.hash != 0) place(item);
    }
  }

  std::size_t count_ = 0;
  // These seldom change, so threads can share their cache line.
  alignas(64) std::vector<Item> items_;
  Relaxed<std::size_t> size_;
  Relaxed<std::uintptr_t> address_;
};

}  // namespace tenure::detail
