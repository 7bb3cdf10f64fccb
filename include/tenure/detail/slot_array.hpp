// The storage layout of Pool and FixedPool: one array, with object i in slot i.
#pragma once

#include <cstddef>
#include <cstring>
#include <type_traits>

#include "tenure/detail/block.hpp"
#include "tenure/detail/construct.hpp"
#include "tenure/detail/observer.hpp"

namespace tenure::detail {

// Runs `undo` when it goes out of scope, unless dismissed: a `catch` that needs no exceptions.
template <class Undo>
struct Rollback {
  Undo undo;
  bool dismissed = false;

  TENURE_INLINE ~Rollback() {
    if (!dismissed) undo();
  }
};
template <class Undo>
Rollback(Undo) -> Rollback<Undo>;

// T may be incomplete until a member function is used.
template <class T>
class SlotArray {
 public:
  constexpr SlotArray() = default;
  SlotArray(std::size_t slots, const Allocator& allocator)
      : block_(allocator, slots, sizeof(Cell), alignment(allocator)) {}

  explicit operator bool() const { return static_cast<bool>(block_); }
  TENURE_INLINE void* base() const { return block_.data(); }
  TENURE_INLINE T* at(std::size_t slot) const {
    TENURE_ASSUME(static_cast<Cell*>(block_.data()) + slot !=
                  nullptr);  // a lease of it is not empty
    return reinterpret_cast<T*>(static_cast<Cell*>(block_.data()) + slot);
  }
  TENURE_INLINE static T* at(void* base, std::size_t slot) {
    return reinterpret_cast<T*>(static_cast<Cell*>(base) + slot);
  }
  Storage storage(std::size_t slots) const {
    return {static_cast<char*>(base()), slots, sizeof(T), sizeof(Cell)};
  }

  // Builds here each object of `from`. If that throws, they are all still whole in `from`, unless
  // T can only be moved.
  void move_from(SlotArray& from, const SlotTable& slots) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      if (slots.used() != 0) std::memcpy(base(), from.base(), slots.used() * sizeof(Cell));
    } else {
      using Source = std::conditional_t<std::is_nothrow_move_constructible_v<T> ||
                                            !std::is_copy_constructible_v<T>,
                                        T&&, const T&>;
      Slot reached = 0;
      Rollback rollback{[&] { destruct(slots, reached); }};
      for_each_object(slots, slots.used(), [&](Slot slot) {
        reached = slot;
        construct<T>(at(slot), static_cast<Source>(*from.at(slot)));
      });
      rollback.dismissed = true;
    }
  }

  // Destructs the objects in the slots before `last`.
  void destruct(const SlotTable& slots, std::size_t last) {
    if constexpr (!std::is_trivially_destructible_v<T>) {
      for_each_object(slots, last, [&](Slot slot) { at(slot)->~T(); });
    }
  }

 private:
  struct alignas(alignof(T) > kRedzone ? alignof(T) : kRedzone) Cell {
    char bytes[sizeof(T) + kRedzone];
  };

  // Objects whose size allows it each take as few cache lines as they can. A custom allocator is
  // asked for no more than the type needs.
  static std::size_t alignment(const Allocator& allocator) {
    constexpr std::size_t line = sizeof(Cell) % 64 == 0 ? 64 : 32;
    const bool helps = sizeof(Cell) % line == 0 && line > alignof(Cell);
    return helps && allocator.allocate == nullptr ? line : alignof(Cell);
  }

  template <class Visit>
  static void for_each_object(const SlotTable& slots, std::size_t last, Visit visit) {
    for (SlotTable::Cursor cursor(slots, 0, last); cursor.next();) {
      if (slots.state(cursor.slot()) != SlotState::vacant) visit(cursor.slot());
    }
  }

  Block block_;
};

}  // namespace tenure::detail
