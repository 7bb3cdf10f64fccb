// A fixed pool for many threads. See docs/concurrent-pool.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>

#include "tenure/detail/layouts/concurrent_array.hpp"
#include "tenure/pool.hpp"

namespace tenure {
namespace detail {

template <class T, class H, class... Values>
class LanedPool : private BasicPool<ConcurrentArray<T>, H, T> {
  using Base = BasicPool<ConcurrentArray<T>, H, T>;
  using Word = typename ConcurrentArray<T>::WordAccess;

 public:
  using value_type = T;
  using handle_type = H;

  constexpr LanedPool(Text name, std::size_t slots, const PoolOptions& options = {})
      : Base(name, slots, options) {}

  // On any thread, at any time but during the calls further down. Lookups take no lock.
  TENURE_CREATORS(H, create)
  TENURE_CREATORS(H, try_create)
  using Base::capacity, Base::contains, Base::each, Base::get, Base::state;
  using Base::describe, Base::expect_destroyed, Base::keep;
  using Base::lease, Base::peek, Base::try_lease;

  // Kills the handle now. Of several threads that try, one gets true.
  bool destroy_later(H handle, std::uint64_t fence, Site site = Site::current()) {
    if (!handle) return false;
    Turn turn(*this, Call::destroy_later, site);
    if (!contains(handle) || !request(handle, fence)) {
      turn.change.refuse_destroy(this->raw(handle));
      return false;
    }
    if (is_limited()) --lanes().admitted;
    turn.change.killed(static_cast<Slot>(handle.index()));
    turn.change.deferred(static_cast<Slot>(handle.index()));
    return true;
  }
  bool destroy_later(H handle, Site site = Site::current()) {
    return destroy_later(handle, 0, site);
  }

  // An object counts from the start of its constructor. `peak` is the most seen by these calls and
  // by flush().
  PoolStats stats() const {
    Lanes* all = objects_.lanes();
    if (all == nullptr) return {};
    const std::lock_guard lock(all->table_lock);
    all->account(const_cast<SlotTable&>(core_.slots));
    const SlotTable::Counts& counts = core_.slots.counts();
    return {counts.live, counts.peak, counts.retired, counts.dying};
  }
  std::size_t size() const { return stats().live; }
  bool empty() const { return size() == 0; }

  // Only at a sync point. During flush(), other threads may go on looking up objects that live.
  using Base::clear, Base::flush;
  Handles<H> handles() const {
    stats();
    return Base::handles();
  }

 private:
  using Base::core_;
  using Base::objects_;
  using Base::observer_;

  // The tracker hears of one change at a time. With debug off this is nothing.
  struct Turn {
    TENURE_INLINE Turn(LanedPool& pool, Call call, const Site& site)
        : lock(TENURE_TRACKING ? std::unique_lock(pool.lanes().table_lock)
                               : std::unique_lock<TableLock>()),
          change(pool.observer_, pool.core_, call, site) {}

    std::unique_lock<TableLock> lock;
    Change change;
  };

  TENURE_INLINE Lanes& lanes() {
    Lanes* all = objects_.lanes();
    return *(all != nullptr ? all : objects_.make_lanes());
  }
  TENURE_INLINE bool is_limited() const { return core_.options.max_size < core_.slot_limit; }

  // The constructor runs under no lock, and the handle works only once it has returned.
  template <class... Args>
  TENURE_CHANGE H insert(Call call, const Site& site, Args&&... args) {
    if (is_limited() && !admit(call, site)) return {};
    Rollback dismiss{[&] {
      if (is_limited()) --lanes().admitted;
    }};
    Slot slot = lanes().in_lane([](Lanes::Lane& lane) {
      const Slot taken = lane.take();
      lane.added += taken != kNoSlot ? 1 : 0;
      return taken;
    });
    if (slot == kNoSlot && (slot = refill(call, site)) == kNoSlot) return {};

    const Word word(core_.slots.word_of(slot));
    const std::uint32_t generation = SlotTable::generation_in(word.load(std::memory_order_relaxed));
    Rollback give_back{[&] { cancel(slot, call, site); }};
    Change::Begun begun{};
    {
      Turn turn(*this, call, site);
      turn.change.constructing(slot);
      begun = turn.change.begun();
    }
    objects_.construct(slot, static_cast<Args&&>(args)...);
    give_back.dismissed = dismiss.dismissed = true;
    Turn turn(*this, call, site);
    turn.change.resume(begun);
    turn.change.created(slot, generation);
    word = SlotTable::word(generation, SlotState::live);
    return make_handle<H>(slot, generation);
  }

  bool admit(Call call, const Site& site) {
    std::atomic<std::size_t>& admitted = lanes().admitted;
    for (std::size_t count = admitted; count < core_.options.max_size;) {
      if (admitted.compare_exchange_weak(count, count + 1)) return true;
    }
    if (call != Call::create) return false;
    const std::lock_guard lock(lanes().table_lock);
    lanes().account(core_.slots);
    Change(observer_, core_, call, site).exhausted(core_, Shortage::max_size);
    return false;
  }

  // The pool is full only if no lane has a slot set aside.
  TENURE_OUTLINE Slot refill(Call call, const Site& site) {
    const std::lock_guard lock(lanes().table_lock);
    if (!core_.slots.has_room()) {
      lanes().give_back_slots(core_.slots);
      lanes().account(core_.slots);
      Change change(observer_, core_, call, site);
      if (!this->find_room(call, change)) return kNoSlot;
    }
    return lanes().in_lane([&](Lanes::Lane& lane) {
      lane.refill(core_.slots);
      objects_.show(core_.slots);
      ++lane.added;
      return lane.take();
    });
  }

  TENURE_COLD void cancel(Slot slot, Call call, const Site& site) {
    const std::lock_guard lock(lanes().table_lock);
    Change(observer_, core_, call, site).vacated(slot);
    lanes().in_lane([&](Lanes::Lane& lane) {
      --lane.added;
      if (!lane.put_back(slot)) core_.slots.make_spare(slot);
    });
  }

  // False if another thread was first.
  TENURE_INLINE bool request(H handle, std::uint64_t fence) {
    return lanes().in_lane([&](Lanes::Lane& lane) {
      const auto generation = static_cast<std::uint32_t>(handle.generation());
      SlotTable::Word live = SlotTable::word(generation, SlotState::live);
      lane.requests.push_back(
          {fence, static_cast<Slot>(handle.index())});  // first, as it may throw
      const bool won =
          Word(core_.slots.word_of(handle.index()))
              .compare_exchange_strong(live, SlotTable::word(generation, SlotState::dying));
      won ? void(++lane.killed) : lane.requests.pop_back();
      return won;
    });
  }
};

}  // namespace detail

// Any thread may create, lease and destroy_later(). Destructors run in flush(), at a sync point of
// yours, so no thread ever sees an object that is half built or destructed. Objects never move.
template <class T, class H = Handle<T>>
class ConcurrentPool : public detail::LanedPool<T, H, T> {
 public:
  using ConcurrentPool::LanedPool::LanedPool;
};

}  // namespace tenure
