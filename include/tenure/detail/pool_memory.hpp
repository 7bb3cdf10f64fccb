// How a container gets memory and gives it back.
#pragma once

#include <cstddef>

#include "tenure/detail/fence_queue.hpp"
#include "tenure/detail/pool_queries.hpp"

namespace tenure::detail {

template <class Layout, class H>
class PoolMemory : public PoolQueries<Layout, H> {
 public:
  // Makes room for `count` live objects, within the pool's limits.
  void reserve(std::size_t count, Site site = Site::current()) {
    Change change(observer_, core_, Call::reserve, site, Layout::kMoves);
    const SlotTable::Counts& counts = core_.slots.counts();
    const std::size_t wanted = smaller(smaller(count, core_.options.max_size), core_.slot_limit);
    const std::size_t places = smaller(wanted + counts.dying + counts.retired, core_.slot_limit);
    if (places <= smaller(objects_.capacity(), core_.slots.capacity())) return;
    if (!resize(larger(places, core_.slots.capacity()), places, change)) {
      change.exhausted(core_, Shortage::memory);
    }
  }

  // Gives back the memory beyond the last object, but for 4 bytes a slot: dead handles stay dead.
  // No lease may be open. The lowest free slots are then the next to be used.
  void shrink_to_fit(Site site = Site::current()) {
    Change change(observer_, core_, Call::shrink_to_fit, site, true);
    if (core_.slots.capacity() == 0 || is_busy() || change.any_lease()) return;
    const SlotTable::Counts& counts = core_.slots.counts();
    objects_.reclaim(core_.slots, true);
    const std::size_t slots = core_.slots.trim();
    const std::size_t places =
        Layout::kPacked ? counts.live + counts.dying + counts.promised : slots;
    if (Layout::kGrows ? places < objects_.capacity() : places == 0) resize(slots, places, change);
    if (waiting_.size() == 0) waiting_ = {};
  }

 protected:
  using Queries = PoolQueries<Layout, H>;
  using Queries::core_;
  using Queries::objects_;
  using Queries::observer_;

  using Queries::Queries;
  PoolMemory(PoolMemory&& other) noexcept
      : Queries(static_cast<Queries&&>(other)), waiting_(take(other.waiting_)) {}
  PoolMemory& operator=(PoolMemory&& other) noexcept {
    Queries::operator=(static_cast<Queries&&>(other));
    waiting_ = take(other.waiting_);
    return *this;
  }
  ~PoolMemory() = default;

  // Whether a constructor or destructor of one of the objects is running.
  TENURE_INLINE bool is_busy() const {
    const SlotTable::Counts& counts = core_.slots.counts();
    return resizing_ || counts.promised != counts.reserved ||
           counts.dying != waiting_.size() + objects_.held_slots();
  }

  // Makes sure of a free slot, or else of the slot `chosen`, and of a place for its object.
  TENURE_INLINE bool find_room(Call call, Change& change, Slot chosen = kNoSlot) {
    // Growth runs destructors, which may take the new room.
    while (at_max_size() || lacks_slot(chosen) || (Layout::kPacked && lacks_place())) [[unlikely]] {
        if (!make_room(call, change, chosen)) return false;
      }
    return true;
  }

  void choose_generations() {
    if (core_.slots) return;
    core_.slots.set_generations(
        detail::choose_generations(H::generation_bits, core_.name, core_.options.seed));
  }

  // A packed layout has `places` for objects, and takes them in `order` if there is one.
  bool resize(std::size_t slots, std::size_t places, Change& change, const Place* order = nullptr) {
    if (!Layout::kGrows && slots != 0) slots = core_.slot_limit;
    if (!Layout::kPacked) places = slots;
    choose_generations();
    SlotTable table(core_.slots, slots, core_.options.allocator);
    if (!table) return false;
    if constexpr (Layout::kMoves) {
      Layout objects(slots, places, core_.options.allocator);
      if (objects.capacity() != places) return false;
      relocate(table, objects, change, order);
    } else {
      if (!objects_.resize(slots, core_, observer_, change)) return false;
      core_.slots = take(table);
    }
    return true;
  }

  FenceQueue waiting_;

 private:
  TENURE_INLINE bool at_max_size() const { return core_.slots.claimed() >= core_.options.max_size; }
  TENURE_INLINE bool lacks_slot(Slot chosen) const {
    return chosen == kNoSlot ? !core_.slots.has_room() : chosen >= core_.slots.capacity();
  }
  TENURE_INLINE bool lacks_place() const {
    if constexpr (Layout::kPacked) {
      return objects_.size() + core_.slots.counts().reserved >= objects_.capacity();
    }
    return false;
  }

  // Only retired and waiting slots take a pool beyond max_size.
  std::size_t grown(std::size_t count) const {
    const std::size_t first = smaller(16, 1 + 4096 / Layout::object_size());
    const std::size_t limit = count < core_.options.max_size ? core_.options.max_size : kNoSlot;
    return smaller(smaller(count + larger(count, first), limit), core_.slot_limit);
  }

  TENURE_COLD bool make_room(Call call, Change& change, Slot chosen) {
    std::size_t slots = core_.slots.capacity();
    Shortage shortage = at_max_size() ? Shortage::max_size : Shortage::slots;
    if (shortage == Shortage::slots && objects_.held_slots() != 0) {
      objects_.reclaim(core_.slots, slots == core_.slot_limit);
      if (!lacks_slot(chosen)) return true;
    }
    if (shortage == Shortage::slots && (!lacks_slot(chosen) || slots < core_.slot_limit)) {
      if (lacks_slot(chosen)) slots = grown(slots);
      if (chosen != kNoSlot) slots = larger(slots, std::size_t{chosen} + 1);
      const std::size_t places = objects_.capacity();
      if (resize(slots, lacks_place() ? grown(places) : places, change)) return true;
      shortage = Shortage::memory;
    }
    if (call == Call::create || call == Call::allocate) change.exhausted(core_, shortage);
    return false;
  }

  // Moves every object before it destructs any, so that destructors find only whole ones.
  void relocate(SlotTable& table, Layout& objects, Change& change, const Place* order) {
    Relocation relocation(change);
    if (is_busy()) {
      core_.stop(ViolationKind::relocation_under_lease,
                 "the array must move under the constructor or destructor of one of its objects");
    }
    resizing_ = true;
    const Rollback done{[this] { resizing_ = false; }};
    objects.move_from(objects_, core_.slots, order);

    const SlotTable old_table = take(core_.slots);
    Layout old_objects = detail::take(objects_);
    core_.slots = take(table);
    objects_ = detail::take(objects);
    objects_.commit(relocation);
    old_objects.destruct_all(old_table);
  }

  bool resizing_ = false;
};

}  // namespace tenure::detail
