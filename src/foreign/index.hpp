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
    explicit operator bool() const { return hash != 0; }

    std::uint32_t hash = 0;  // 0 only in a vacancy
    std::uint32_t value = 0;
  };

  // Needs no lock.
  void prefetch(std::uint32_t hash) const {
    __builtin_prefetch(reinterpret_cast<void*>(address_ + home(hash, size_) * sizeof(Item)), 1);
  }

  // The item with this hash whose value `matches` accepts, or else the vacancy where it would go.
  template <class Matches>
  Item& find(std::uint32_t hash, Matches matches) {
    const std::size_t size = items_.size();
    std::size_t at = home(hash, size);
    while (items_[at] && (items_[at].hash != hash || !matches(items_[at].value))) {
      if (++at == size) at = 0;
    }
    return items_[at];
  }

  // `vacancy` is what find() has just returned.
  void insert(Item& vacancy, const Item& item) {
    vacancy = item;
    if (2 * ++count_ > items_.size()) grow();
  }

  // Later items move back into the gap, so that every search can end at the first vacancy.
  void erase(const Item& item) {
    const std::size_t size = items_.size();
    const auto distance = [&](std::size_t from, std::size_t to) {
      return to - from + (to < from ? size : 0);
    };
    auto gap = static_cast<std::size_t>(&item - items_.data());
    for (std::size_t at = gap; items_[at = at + 1 == size ? 0 : at + 1];) {
      if (distance(home(items_[at].hash, size), at) < distance(gap, at)) continue;
      items_[std::exchange(gap, at)] = items_[at];
    }
    items_[gap] = {};
    --count_;
  }

  void clear() {
    if (std::exchange(count_, 0) != 0) items_.assign(items_.size(), {});
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (const Item& item : items_) {
      if (item) visit(item.value);
    }
  }

  alignas(64) SpinLock lock;

 private:
  static std::size_t home(std::uint32_t hash, std::size_t size) {
    return static_cast<std::size_t>(std::uint64_t{hash} * size >> 32);
  }

  TENURE_COLD void grow() {
    const std::vector<Item> old = std::exchange(items_, std::vector<Item>(size_ * 3 / 2 + 8));
    size_ = items_.size();
    address_ = reinterpret_cast<std::uintptr_t>(items_.data());
    for (const Item& item : old) {
      if (item) find(item.hash, [](std::uint32_t /*value*/) { return false; }) = item;
    }
  }

  std::size_t count_ = 0;
  // These seldom change, so threads can share their cache line.
  alignas(64) std::vector<Item> items_ = std::vector<Item>(2);  // never without a vacancy
  Relaxed<std::size_t> size_;
  Relaxed<std::uintptr_t> address_;
};

}  // namespace tenure::detail
