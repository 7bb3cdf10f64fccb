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
// owner of the slot. Storing one drops the values of the slot's earlier owners. As with
// std::vector, it may move the other values.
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

  template <class Map>
  class Iterator {
   public:
    using value_type = std::pair<H, decltype(*std::declval<Map&>().find(H()))>;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    Iterator(Map* map, std::size_t at) : map_(map), at_(at) {
      while (at_ != map->cells_.size() + map->late_.size() && !cell().key) ++at_;
    }

    // Const, so that `auto& [handle, value]` binds too.
    const value_type operator*() const {  // NOLINT(readability-const-return-type)
      return {cell().key, cell().value};
    }
    Iterator& operator++() { return *this = Iterator(map_, at_ + 1); }
    Iterator operator++(int) { return std::exchange(*this, Iterator(map_, at_ + 1)); }
    bool operator==(const Iterator&) const = default;

   private:
    auto& cell() const {
      const std::size_t first_late = map_->cells_.size();
      return at_ < first_late ? map_->cells_[at_] : map_->late_[at_ - first_late];
    }

    Map* map_ = nullptr;
    std::size_t at_ = 0;
  };

 public:
  HandleMap() = default;
  HandleMap(const HandleMap&) = default;
  HandleMap(HandleMap&& other) noexcept
      : cells_(std::move(other.cells_)),
        late_(std::move(other.late_)),
        size_(std::exchange(other.size_, 0)) {}
  HandleMap& operator=(HandleMap other) noexcept {
    cells_.swap(other.cells_);
    late_.swap(other.late_);
    size_ = other.size_;
    return *this;
  }
  ~HandleMap() = default;

  // Null if there is none. Any bits are safe.
  TENURE_INLINE Value* find(H handle) {
    return const_cast<Value*>(std::as_const(*this).find(handle));
  }
  TENURE_INLINE const Value* find(H handle) const {
    const Cell* cell = cell_of(handle);
    return cell != nullptr ? std::addressof(cell->value) : nullptr;
  }
  TENURE_INLINE bool contains(H handle) const { return find(handle) != nullptr; }

  // Stores a new value. The handle must have come from a pool; null stops the program.
  template <class... Args>
  Value& emplace(H handle, Args&&... args) {
    if (!handle) detail::stop(ViolationKind::null_handle, "HandleMap", "a value needs a handle");
    Cell made;  // first, as `args` may refer to a value in here
    made.set(handle, std::forward<Args>(args)...);
    const std::size_t index = handle.index();
    const bool is_late = index < cells_.size() && precedes(handle, cells_[index].key);
    std::vector<Cell>& cells = is_late ? late_ : cells_;
    if (index >= cells.size()) cells.resize(index + 1);
    if (index < late_.size() && cells_[index].key != handle && precedes(late_[index].key, handle)) {
      erase(late_[index].key);
    }
    erase(handle);
    Cell& cell = cells[index];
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
    auto* cell = const_cast<Cell*>(cell_of(handle));
    if (cell == nullptr) return false;
    --size_;
    cell->reset();
    return true;
  }

  // Erases the values of handles that are dead in `pool`. Returns how many.
  template <class Pool>
  std::size_t erase_dead(const Pool& pool) {
    const std::size_t before = size_;
    for (const auto& entry : *this) {
      if (pool.state(entry.first) == HandleState::dead) erase(entry.first);
    }
    return before - size_;
  }

  void clear() { *this = {}; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  // `for (auto [handle, value] : map)`. The loop may erase.
  Iterator<HandleMap> begin() { return {this, 0}; }
  Iterator<HandleMap> end() { return {this, cells_.size() + late_.size()}; }
  Iterator<const HandleMap> begin() const { return {this, 0}; }
  Iterator<const HandleMap> end() const { return {this, cells_.size() + late_.size()}; }

 private:
  // Generations go round a cycle whose start only the pool knows, so this takes the nearer way.
  static bool precedes(H handle, H stored) {
    constexpr std::uint64_t cycle = detail::count_generations(H::generation_bits);
    const std::uint64_t behind = (cycle + stored.generation() - handle.generation()) % cycle;
    return stored && behind != 0 && behind <= cycle / 2;
  }

  TENURE_INLINE const Cell* cell_of(H handle) const {
    const std::size_t index = handle.index();
    if (index >= cells_.size() || !handle) return nullptr;
    if (cells_[index].key == handle) [[likely]] {
      return &cells_[index];
    }
    return index < late_.size() && late_[index].key == handle ? &late_[index] : nullptr;
  }

  std::vector<Cell> cells_;
  // Values stored under a handle that seems older than its slot's present one. They are kept apart,
  // so that a write through a dead handle costs the live owner nothing.
  std::vector<Cell> late_;
  std::size_t size_ = 0;
};

}  // namespace tenure
