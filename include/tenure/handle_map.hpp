// Side data for the objects of a pool, in an array by slot.
#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "tenure/detail/construct.hpp"
#include "tenure/detail/pool_core.hpp"
#include "tenure/handle.hpp"

namespace tenure {

// A value is found only by the very handle that it was stored under, never by an earlier or later
// owner of the slot. Each slot has room for one, so storing one replaces that of another owner.
// As with std::vector, storing may move the other values.
template <class H, class Value>
class HandleMap {
  struct Cell {
    Cell() {}  // NOLINT(modernize-use-equals-default): that would be deleted
    Cell(const Cell& other) requires std::is_copy_constructible_v<Value> {
      if (other.key) set(other.key, other.value);
    }
    Cell(Cell&& other) noexcept(std::is_nothrow_move_constructible_v<Value>) {
      if (other.key) set(other.key, std::move(other.value));
    }
    ~Cell() { reset(); }

    template <class... Args>
    void set(H handle, Args&&... args) {
      detail::build<Value>(std::addressof(value), std::forward<Args>(args)...);
      key = handle;
    }
    void reset() {
      if (std::exchange(key, H())) value.~Value();
    }

    H key;  // null if there is no value
    union {
      Value value;
    };
  };

  template <class CellType>
  class Iterator {
   public:
    using value_type = std::pair<H, decltype((std::declval<CellType&>().value))>;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    Iterator(CellType* at, CellType* end) : at_(at), end_(end) {
      while (at_ != end_ && !at_->key) ++at_;
    }

    // Const, so that `auto& [handle, value]` binds too.
    const value_type operator*() const {  // NOLINT(readability-const-return-type)
      return {at_->key, at_->value};
    }
    Iterator& operator++() { return *this = Iterator(at_ + 1, end_); }
    Iterator operator++(int) { return std::exchange(*this, Iterator(at_ + 1, end_)); }
    bool operator==(const Iterator&) const = default;

   private:
    CellType* at_ = nullptr;
    CellType* end_ = nullptr;
  };

 public:
  HandleMap() = default;
  HandleMap(const HandleMap&) = default;
  HandleMap(HandleMap&& other) noexcept
      : cells_(std::move(other.cells_)), size_(std::exchange(other.size_, 0)) {}
  HandleMap& operator=(HandleMap other) noexcept {
    cells_.swap(other.cells_);
    size_ = other.size_;
    return *this;
  }
  ~HandleMap() = default;

  // Null if there is none. Any bits are safe.
  TENURE_INLINE Value* find(H handle) { return value_of(cells_, handle); }
  TENURE_INLINE const Value* find(H handle) const { return value_of(cells_, handle); }
  TENURE_INLINE bool contains(H handle) const { return find(handle) != nullptr; }

  // Stores a new value. The handle must have come from a pool; null stops the program.
  template <class... Args>
  Value& emplace(H handle, Args&&... args) {
    if (!handle) detail::stop(ViolationKind::null_handle, "HandleMap", "a value needs a handle");
    Cell made;  // first, as `args` may refer to a value in here
    made.set(handle, std::forward<Args>(args)...);
    if (handle.index() >= cells_.size()) cells_.resize(std::size_t{handle.index()} + 1);
    Cell& cell = cells_[handle.index()];
    erase(cell.key);
    cell.set(handle, std::move(made.value));
    ++size_;
    return cell.value;
  }

  // The value, which is value-initialised if there was none.
  TENURE_INLINE Value& operator[](H handle) {
    Value* found = find(handle);
    return found != nullptr ? *found : emplace(handle);
  }

  // True if there was a value.
  bool erase(H handle) {
    if (!contains(handle)) return false;
    --size_;
    cells_[handle.index()].reset();
    return true;
  }

  // Erases the values of handles that are dead in `pool`. Returns how many.
  template <class Pool>
  std::size_t erase_dead(const Pool& pool) {
    const std::size_t before = size_;
    for (const Cell& cell : cells_) {
      if (cell.key && pool.state(cell.key) == HandleState::dead) erase(cell.key);
    }
    return before - size_;
  }

  void clear() { *this = {}; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  // `for (auto [handle, value] : map)`, in slot order. The loop may erase.
  Iterator<Cell> begin() { return {cells_.data(), cells_.data() + cells_.size()}; }
  Iterator<Cell> end() { return {cells_.data() + cells_.size(), cells_.data() + cells_.size()}; }
  Iterator<const Cell> begin() const { return {cells_.data(), cells_.data() + cells_.size()}; }
  Iterator<const Cell> end() const {
    return {cells_.data() + cells_.size(), cells_.data() + cells_.size()};
  }

 private:
  template <class Cells>
  TENURE_INLINE static auto* value_of(Cells& cells, H handle) {
    const bool found =
        handle.index() < cells.size() && cells[handle.index()].key == handle && handle;
    return found ? std::addressof(cells[handle.index()].value) : nullptr;
  }

  std::vector<Cell> cells_;
  std::size_t size_ = 0;
};

}  // namespace tenure
