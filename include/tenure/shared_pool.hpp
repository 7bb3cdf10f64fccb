// A pool whose objects live while a Ref names them, and die when the program collects them. See
// docs/shared-pool.md.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "tenure/detail/layouts/counted_chunks.hpp"
#include "tenure/pool.hpp"
#include "tenure/ref.hpp"

namespace tenure {

// A collection stops at whichever limit comes first. With any time at all, one object dies.
struct CollectBudget {
  std::size_t max_objects = ~std::size_t{0};
  std::chrono::duration<double> max_time = (std::chrono::duration<double>::max)();
};

struct SharedPoolStats : PoolStats {
  std::size_t pending = 0;         // of the live objects, those that have no Ref
  std::size_t last_collected = 0;  // by the latest collect()
  std::size_t collections = 0;     // calls of collect()
};

// It has the calls of a FixedPool, but grows, in chunks. Those that create return a Ref.
template <class T, class H = Handle<T>>
class SharedPool : public detail::BasicPool<detail::CountedChunks<T>, H, T> {
 public:
  using value_type = T;

  constexpr SharedPool() : SharedPool("unnamed") {}
  constexpr explicit SharedPool(detail::Text name, const PoolOptions& options = {})
      : SharedPool::BasicPool(name, ~std::size_t{0}, options) {}

  // A new Ref, which revives a pending object. Empty if the handle is not live. Like a lease, it
  // may run beside others on any thread.
  [[nodiscard]] TENURE_INLINE Ref<T, H> lock(H handle, Site site = Site::current()) const {
    if (!this->contains(handle)) return {};
    return this->objects_.lock(handle, site);
  }

  // Whether the object lives, but has no Ref: the next collect() that reaches it destroys it.
  bool pending(H handle) const {
    return this->contains(handle) && counts()->is_pending(static_cast<Slot>(handle.index()));
  }

  // The live object that an address lies in, or null.
  H find(const void* address) const {
    const detail::SlotTable& slots = this->core_.slots;
    const Slot slot = this->objects_.slot_at(address);
    if (slot >= slots.used() || slots.state(slot) != detail::SlotState::live) return {};
    return detail::make_handle<H>(slot, slots.generation_of(slot));
  }

  // Destroys pending objects, and those that their destructors let go of. Returns how many.
  std::size_t collect(const CollectBudget& budget = {}, Site site = Site::current()) {
    Change change(this->observer_, this->core_, detail::Call::collect, site);
    Collection collection(*this, budget);
    while (collection.allowance() != 0) {
      const Slot slot = kill_next(collection, change);
      if (slot == detail::kNoSlot) break;
      ++collection.count;
      this->template destruct<true>(slot, this->core_.slots.generation_of(slot), change);
    }
    return collection.count;
  }

  // The same on your job system. `parallel_for(count, job)` must call `job(i)` once for each i
  // below `count`, on any threads, and return when all are done. The destructors may drop Refs, but
  // must neither change this pool nor throw.
  template <class ParallelFor>
  requires detail::NotSite<ParallelFor> std::size_t collect(const CollectBudget& budget,
                                                            ParallelFor&& parallel_for,
                                                            Site site = Site::current()) {
    Change change(this->observer_, this->core_, detail::Call::collect, site);
    Collection collection(*this, budget);
    std::vector<Slot> round;
    do {
      round.clear();
      run_round(round, collection, parallel_for, change);
      collection.count += round.size();
    } while (!round.empty());
    return collection.count;
  }

  // It takes time in proportion to the pending objects.
  SharedPoolStats stats() const {
    return {SharedPool::BasicPool::stats(), counts() != nullptr ? counts()->count_pending() : 0,
            last_collected_, collections_};
  }

 private:
  using Slot = detail::Slot;
  using Change = detail::Change;

  // One call of collect(), and what is left of its budget.
  class Collection {
    using Clock = std::chrono::steady_clock;

   public:
    Collection(SharedPool& pool, const CollectBudget& budget) : pool_(pool), budget_(budget) {
      if (is_timed()) start_ = Clock::now();
    }
    Collection(const Collection&) = delete;
    Collection& operator=(const Collection&) = delete;
    ~Collection() {
      for (const Slot slot : postponed_) pool_.counts()->group_of(slot).drop(slot);
      pool_.last_collected_ = count;
      ++pool_.collections_;
    }

    // How many more may die before the budget is looked at again. In time, that is what fits at the
    // pace so far, but no more than have set that pace.
    TENURE_INLINE std::size_t allowance() const {
      const std::size_t left = budget_.max_objects - count;
      if (!is_timed()) return left;
      if (count == 0) return budget_.max_time.count() > 0 ? detail::smaller(left, 1) : 0;
      const std::chrono::duration<double> spent = Clock::now() - start_;
      if (spent >= budget_.max_time) return 0;
      const double share = 2 * spent < budget_.max_time ? 1 : budget_.max_time / spent - 1;
      return detail::smaller(left,
                             1 + static_cast<std::size_t>(share * static_cast<double>(count)));
    }

    // Holds a pending object until the next collection.
    void postpone(Slot slot) {
      postponed_.push_back(slot);
      pool_.counts()->group_of(slot).add(slot);
    }

    std::size_t count = 0;

   private:
    TENURE_INLINE bool is_timed() const { return budget_.max_time != CollectBudget().max_time; }

    SharedPool& pool_;
    const CollectBudget budget_;
    Clock::time_point start_;
    std::vector<Slot> postponed_;
  };

  TENURE_INLINE detail::RefCounts* counts() const { return this->objects_.counts(); }

  // Kills the handle of a pending object, which is then for the caller to destruct.
  TENURE_INLINE Slot kill_next(Collection& collection, Change& change) {
    detail::SlotTable& slots = this->core_.slots;
    for (Slot slot = 0; (slot = this->objects_.next_pending(slots)) != detail::kNoSlot;) {
      if (!change.leased(slot)) [[likely]] {
        this->template kill<true>(slot, slots.generation_of(slot), detail::SlotState::dying,
                                  change);
        return slot;
      }
      detail::Rollback still_pending{[&] {
        counts()->group_of(slot).add(slot);
        counts()->group_of(slot).drop(slot);
      }};
      if (change.is_in_others_statement(slot)) {
        collection.postpone(slot);  // `a = a->next` drops its Ref just before its lease ends
      } else {
        change.destroying_leased(slot);
        if (!this->defer(slot, 0, change)) break;
      }
      still_pending.dismissed = true;
    }
    return detail::kNoSlot;
  }

  // Objects that `parallel_for` does not reach, because it throws, are destructed here.
  template <class ParallelFor>
  void run_round(std::vector<Slot>& round, Collection& collection, ParallelFor& parallel_for,
                 Change& change) {
    std::vector<char> done;
    const detail::Rollback finish{[&] {
      for (std::size_t i = 0; i < round.size(); ++i) {
        if (done[i] == 0) this->objects_.destruct(round[i]);
        this->template release<true>(round[i], this->core_.slots.generation_of(round[i]), change);
      }
    }};
    for (const std::size_t most = collection.allowance(); round.size() < most;) {
      done.push_back(0);  // first, as they may throw
      if (round.size() == round.capacity()) round.reserve(done.capacity());
      const Slot slot = kill_next(collection, change);
      if (slot == detail::kNoSlot) break;
      round.push_back(slot);
      change.destructing(slot);
    }
    if (round.size() < 2) return;  // a chain falls one link at a time
    parallel_for(round.size(), [&](std::size_t i) {
      done[i] = 1;
      this->objects_.destruct(round[i]);
    });
  }

  std::size_t last_collected_ = 0;
  std::size_t collections_ = 0;
};

}  // namespace tenure
