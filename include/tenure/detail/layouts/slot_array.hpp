// The layout of Pool and FixedPool: one array, with object i in slot i.
#pragma once

#include <cstddef>
#include <cstring>
#include <type_traits>

#include "tenure/detail/layouts/layout.hpp"

namespace tenure::detail {

template <class T, bool Grows>
class SlotArray : public SlotLayout<T> {
  using Cell = typename SlotLayout<T>::Cell;
  using Object = std::remove_const_t<T>;

 public:
  static constexpr bool kGrows = Grows;
  static constexpr bool kMoves = Grows;
  static constexpr bool kOnlyBytes = std::is_trivially_destructible_v<T>;

  template <class H, bool Const>
  class Walk {
   public:
    using Entry = detail::Entry<H, MaybeConst<Const, T>>;

    Walk() = default;
    TENURE_INLINE Walk(const SlotArray& array, const SlotTable& slots, std::size_t first,
                       std::size_t last)
        : cursor_(slots, first, last), cells_(static_cast<Cell*>(array.block_.data())) {}

    TENURE_INLINE bool next() { return cursor_.next_live(); }
    TENURE_INLINE Slot slot() const { return cursor_.slot(); }
    TENURE_INLINE Entry entry() const {
      return {make_handle<H>(cursor_.slot(), cursor_.live_generation()),
              *reinterpret_cast<T*>(cells_ + cursor_.slot())};
    }

   private:
    SlotTable::Cursor cursor_;
    Cell* cells_ = nullptr;
  };

  constexpr SlotArray() = default;
  SlotArray(std::size_t slots, std::size_t /*places*/, const Allocator& allocator) {
    if (slots != 0) block_ = allocate_array<Cell>(allocator, slots);
    if (block_) capacity_ = slots;
  }

  std::size_t capacity() const { return capacity_; }

  TENURE_INLINE Object* at(std::size_t slot) const {
    // A lease of it is not empty.
    TENURE_ASSUME(static_cast<Cell*>(block_.data()) + slot != nullptr);
    return reinterpret_cast<Object*>(static_cast<Cell*>(block_.data()) + slot);
  }

  template <class... Args>
  TENURE_INLINE void construct(Slot slot, Args&&... args) {
    detail::build<T>(at(slot), static_cast<Args&&>(args)...);
  }
  TENURE_INLINE void destruct(Slot slot) { at(slot)->~T(); }

  // A fixed array has either no slots or all of them.
  bool resize(std::size_t slots, const PoolCore& core, const Observer& /*observer*/,
              Change& change) {
    if (slots == capacity_) return true;
    SlotArray array(slots, slots, core.options.allocator);
    if (array.capacity_ != slots) return false;
    slots != 0 ? change.attach(this->storage(array.block_, 0, slots)) : change.detach(0);
    *this = static_cast<SlotArray&&>(array);
    return true;
  }

  // Builds here each object of `from`.
  void move_from(SlotArray& from, const SlotTable& slots, const Place* /*order*/) {
    static_assert(std::is_move_constructible_v<Object>,
                  "a Pool moves its objects as it grows; a FixedPool never does");
    if constexpr (std::is_trivially_copyable_v<T>) {
      const std::size_t used = smaller(slots.used(), smaller(capacity_, from.capacity_));
      if (used != 0) std::memcpy(block_.data(), from.block_.data(), used * sizeof(Cell));
    } else {
      Slot reached = 0;
      Rollback rollback{[&] { destruct_all(slots, reached); }};
      this->visit(slots, [&](Slot slot) {
        reached = slot;
        construct(slot, static_cast<Source<Object, Object>>(*from.at(slot)));
      });
      rollback.dismissed = true;
    }
  }

  void commit(Relocation& relocation) const {
    const Storage array = this->storage(block_, 0, capacity_);
    relocation.commit(&array, 1, {});
  }

  // Destructs the objects in the slots before `last`.
  void destruct_all(const SlotTable& slots, Slot last = kNoSlot) {
    if constexpr (!std::is_trivially_destructible_v<T>) {
      this->visit(slots, [&](Slot slot) {
        if (slot < last) destruct(slot);
      });
    }
  }

 private:
  Block block_;
  std::size_t capacity_ = 0;
};

}  // namespace tenure::detail
