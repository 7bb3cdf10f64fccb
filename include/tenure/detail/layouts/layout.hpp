// A layout is where a container's objects lie. It is all that one container has and the next lacks.
// Each has these members, beside those of BasicLayout:
//
//   kGrows, kMoves, kPacked   it has no set capacity; growing moves objects; so does destroying
//   Leased<Const>, at()       what lease() returns, and what that is made from
//   Walk<H, Const>            how each() goes through it
//   add(), construct(), publish(), kill(), destruct(), remove()       an object's life, in order
//   visit()                   the slots that have objects, in the best order for destructing
//   resize(), if it never moves; or else a constructor, move_from(), commit() and destruct_all()
//
// The types of the objects may be incomplete until a member function is used.
#pragma once

#include <cstddef>
#include <type_traits>

#include "tenure/detail/block.hpp"
#include "tenure/detail/construct.hpp"
#include "tenure/detail/observer.hpp"
#include "tenure/detail/ranges.hpp"
#include "tenure/lease.hpp"

namespace tenure::detail {

template <bool Const, class T>
using MaybeConst = std::conditional_t<Const, const T, T>;

// Objects whose size allows it each take as few cache lines as they can. A custom allocator is
// asked for no more than the type needs.
template <class Cell>
Block allocate_array(const Allocator& allocator, std::uint64_t count) {
  constexpr std::size_t line = sizeof(Cell) % 64 == 0 ? 64 : 32;
  const bool helps = sizeof(Cell) % line == 0 && line > alignof(Cell);
  return {allocator, count, sizeof(Cell),
          helps && allocator.allocate == nullptr ? line : alignof(Cell)};
}

// What only one layout or another has a use for.
// NOLINTBEGIN(readability-named-parameter)
struct BasicLayout {
  // Other threads may open leases during a change.
  static constexpr bool kThreaded = false;
  // Other threads read the slot table's words at any time, through this type.
  static constexpr bool kConcurrent = false;
  using WordAccess = SlotTable::Word&;
  // Brings the table up to date with what those threads have done, and passes on their requests.
  template <class Accept>
  TENURE_INLINE static void settle(SlotTable&, Accept) {}

  // Destroying an object changes nothing but the slot table.
  static constexpr bool kOnlyBytes = false;

  // What create() returns. Unless that is the handle, adopt() makes it.
  template <class H>
  using Created = H;
  // The container has moved.
  static void follow(const PoolCore&, const Observer&) {}
  // Frees slots that remove() has held on to: all that it can if `eagerly`, or else if it is worth
  // it.
  static void reclaim(SlotTable&, bool /*eagerly*/) {}
  TENURE_INLINE static std::size_t held_slots() { return 0; }
};

// For layouts that keep each object in the place that has its slot's number.
template <class T>
struct SlotLayout : BasicLayout {
  static constexpr bool kPacked = false;
  template <bool Const>
  using Leased = Lease<MaybeConst<Const, T>>;

  struct alignas(alignof(T) > kRedzone ? alignof(T) : kRedzone) Cell {
    char bytes[sizeof(T) + kRedzone];
  };

  template <class... Args>
  static constexpr bool kTrivial = std::is_trivially_constructible_v<T, Args...>;

  static constexpr std::size_t object_size() { return sizeof(T); }

  TENURE_INLINE static void add(Slot) {}
  TENURE_INLINE static void publish(Slot, std::uint32_t) {}
  TENURE_INLINE static void kill(Slot) {}
  // The object is gone. Returns whether its slot may be used again.
  TENURE_INLINE static bool remove(Slot, Change&) { return true; }

  // `call` may change the table.
  template <class Call>
  TENURE_INLINE static void visit(const SlotTable& slots, Call call) {
    for (auto at = slots.cursor(); at.next(); at.follow(slots)) {
      if (slots.has_object(at.slot())) call(at.slot());
    }
  }

  static Storage storage(const Block& block, std::size_t first, std::size_t places) {
    return {static_cast<char*>(block.data()), first, places, sizeof(T), sizeof(Cell)};
  }
};
// NOLINTEND(readability-named-parameter)

}  // namespace tenure::detail
