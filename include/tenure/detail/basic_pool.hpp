// The calls that create and destroy. A container is these, over a layout (layouts/layout.hpp).
#pragma once

#include <cstddef>
#include <cstdint>

#include "tenure/detail/construct.hpp"
#include "tenure/detail/pool_memory.hpp"

namespace tenure::detail {

// `Values` is what an object consists of: its type, or its columns.
template <class Layout, class H, class... Values>
class BasicPool : public PoolMemory<Layout, H> {
  using Memory = PoolMemory<Layout, H>;
  using Created = typename Layout::template Created<H>;

 public:
  using Memory::contains;

  // Objects stay where they are, so open leases stay good. The source is left empty and usable.
  BasicPool(BasicPool&&) noexcept = default;
  BasicPool& operator=(BasicPool&& other) noexcept {
    BasicPool source(static_cast<BasicPool&&>(other));  // `other` may live in one of our objects
    tear_down();
    Memory::operator=(static_cast<Memory&&>(source));
    return *this;
  }

  // Globals die in an order that few programs control, so a dead pool still answers as an empty
  // one.
  ~BasicPool() {
    tear_down();
    const Name freed(static_cast<Name&&>(core_.name));
    core_.ended = true;
    keep_stores(this);
  }

  // create(args...) builds an object from up to 16 constructor or aggregate arguments, or from a
  // list in braces. At the pool's limit it is a violation, and try_create(args...) returns null.
  TENURE_CREATORS(Created, create)
  TENURE_CREATORS(Created, try_create)

  // create_at(handle, args...) gives the object a handle that a pool of the same name and seed has
  // issued. It returns null if the slot is taken, the handle has died here, or there is no room.
  TENURE_BUILDERS(Created, create_at, insert_at)

  // A handle whose object is to come. At the pool's limit these do as create() and try_create().
  [[nodiscard]] H allocate(Site site = Site::current()) { return promise(Call::allocate, site); }
  [[nodiscard]] H try_allocate(Site site = Site::current()) {
    return promise(Call::try_allocate, site);
  }

  // construct(handle, args...) builds that object, and moves no other. It returns the handle, or
  // null if the handle was not waiting for an object: destroy() may have cancelled it.
  TENURE_BUILDERS(Created, construct, fulfil)

  // True if it destroyed something. The null handle is a quiet no-op.
  TENURE_INLINE bool destroy(H handle, Site site = Site::current()) {
    return (!TENURE_TRACKING || handle) && erase(handle, site);
  }

  // Kills the handle now, even under a lease. The object waits for a flush() that reaches `fence`.
  bool destroy_later(H handle, std::uint64_t fence, Site site = Site::current()) {
    if (!handle) return false;
    Change change(observer_, core_, Call::destroy_later, site);
    if (!contains(handle)) return revoke(handle, change);
    return defer(static_cast<Slot>(handle.index()), fence, change);
  }
  bool destroy_later(H handle, Site site = Site::current()) {
    return destroy_later(handle, 0, site);
  }

  // Destructs the waiting objects whose fence is at most `completed`, or all. Returns how many.
  std::size_t flush(std::uint64_t completed, Site site = Site::current()) {
    Change change(observer_, core_, Call::flush, site);
    settle(change);
    bool reported = false;
    if (change.any_lease()) {
      for (const FenceQueue::Entry& entry : waiting_) {
        if (entry.fence > completed || !change.leased(entry.slot)) continue;
        change.destroying_leased(entry.slot);
        reported = true;
      }
    }
    if (Layout::kPacked && (reported || is_held(kNoSlot, change))) return 0;
    return destruct_due(completed, change);
  }
  std::size_t flush(Site site = Site::current()) { return flush(kAllFences, site); }

  // Kills every handle, then runs the destructors. What destroy_later() left still waits.
  void clear(Site site = Site::current()) {
    Change change(observer_, core_, Call::clear, site);
    sweep(change);
  }

  PoolStats stats() const {
    const SlotTable::Counts& counts = core_.slots.counts();
    return {counts.live, counts.peak, counts.retired, waiting_.size()};
  }

 protected:
  friend class Saver;

  using Memory::core_;
  using Memory::objects_;
  using Memory::observer_;
  using Memory::waiting_;

  static constexpr std::uint64_t kAllFences = ~std::uint64_t{0};

  constexpr BasicPool(Text name, std::size_t slot_limit, const PoolOptions& options)
      : Memory(name, slot_limit, options) {}

  template <class... Args>
  TENURE_CHANGE Created insert(Call call, const Site& site, Args&&... args) {
    Change change(observer_, core_, call, site, Layout::kMoves);
    if (!this->find_room(call, change)) return {};
    const Slot slot = core_.slots.take();
    const std::uint32_t generation = core_.slots.generation_of(slot);
    if constexpr (!TENURE_TRACKING && Layout::template kTrivial<Args...>) {
      core_.slots.add(slot, generation);  // nothing can fail, or look, before the object is whole
      objects_.add(slot);
      objects_.construct(slot, static_cast<Args&&>(args)...);
      objects_.publish(slot, generation);
    } else {
      core_.slots.promise();
      const auto undo = [&]() TENURE_CLOSURE { core_.slots.cancel(slot, generation); };
      build(slot, generation, change, undo, static_cast<Args&&>(args)...);
      change.created(slot, generation);
    }
    return result(make_handle<H>(slot, generation), site);
  }

  template <class... Args>
  TENURE_CHANGE Created insert_at(H handle, const Site& site, Args&&... args) {
    Change change(observer_, core_, Call::create_at, site, Layout::kMoves);
    this->choose_generations();
    const auto slot = static_cast<Slot>(handle.index());
    const auto generation = static_cast<std::uint32_t>(handle.generation());
    const auto is_free = [&] { return core_.slots.may_claim(slot, handle.generation()); };
    // A corrupt index must not cost gigabytes.
    const std::size_t reach = larger(Layout::kGrows ? core_.slots.capacity() : kNoSlot,
                                     kFarthestClaim + 2 * this->size());
    if (handle.index() >= smaller(reach, core_.slot_limit)) return {};
    if (core_.slots.has_object(slot) && core_.slots.state(slot) == SlotState::dying) {
      objects_.reclaim(core_.slots, true);
    }
    if (!is_free() || !this->find_room(Call::create_at, change, slot) || !is_free()) return {};
    const std::uint32_t passed_over = core_.slots.claim(slot, generation);
    core_.slots.promise();
    const auto undo = [&] { core_.slots.cancel(slot, passed_over); };
    build(slot, generation, change, undo, static_cast<Args&&>(args)...);
    change.created(slot, generation);
    if (passed_over != generation) change.skipped_owners(slot);
    return result(handle, site);
  }

  template <class... Args>
  TENURE_CHANGE Created fulfil(H handle, const Site& site, Args&&... args) {
    Change change(observer_, core_, Call::construct, site);
    if (!core_.slots.is_reserved(handle.index(), handle.generation())) return {};
    const auto slot = static_cast<Slot>(handle.index());
    const auto generation = static_cast<std::uint32_t>(handle.generation());
    core_.slots.resume(slot, generation);
    const auto undo = [&] { core_.slots.reserve(slot, generation); };
    build(slot, generation, change, undo, static_cast<Args&&>(args)...);
    change.constructed(slot);
    return result(handle, site);
  }

  TENURE_INLINE Created result(H handle, [[maybe_unused]] const Site& site) {
    if constexpr (std::is_same_v<Created, H>) {
      return handle;
    } else {
      return objects_.adopt(handle, site);
    }
  }

  // building -> live.
  template <class Undo, class... Args>
  TENURE_INLINE void build(Slot slot, std::uint32_t generation, Change& change, const Undo& undo,
                           Args&&... args) {
    objects_.add(slot);
    Rollback rollback{[&]() TENURE_CLOSURE {
      change.vacated(slot);
      objects_.remove(slot, change);
      undo();
    }};
    change.constructing(slot);
    objects_.construct(slot, static_cast<Args&&>(args)...);
    rollback.dismissed = true;
    objects_.publish(slot, generation);
    core_.slots.publish(slot, generation);
  }

  // In these three, `Known` says that the layout has let go of the object already.

  template <bool Known = false>
  TENURE_INLINE void kill(Slot slot, std::uint32_t generation, SlotState next, Change& change) {
    core_.slots.kill(slot, generation, next);
    if constexpr (!Known) objects_.kill(slot);
    change.killed(slot);
  }

  template <bool Known = false>
  TENURE_INLINE void destruct(Slot slot, std::uint32_t generation, Change& change) {
    struct Release {  // even if the destructor throws
      BasicPool& pool;
      Change& change;
      Slot slot;
      std::uint32_t generation;
      TENURE_INLINE ~Release() { pool.release<Known>(slot, generation, change); }
    } const release{*this, change, slot, generation};
    change.destructing(slot);
    objects_.destruct(slot);
  }

  // Frees the slot of an object that has been destructed.
  template <bool Known = false>
  TENURE_INLINE void release(Slot slot, std::uint32_t generation, Change& change) {
    change.vacated(slot);
    if (Known || objects_.remove(slot, change)) {
      core_.slots.template release<typename Layout::WordAccess>(slot, generation);
    }
  }

  bool defer(Slot slot, std::uint64_t fence, Change& change) {
    if (!enqueue(waiting_, slot, fence, change)) return false;
    kill(slot, core_.slots.generation_of(slot), SlotState::dying, change);
    change.deferred(slot);
    return true;
  }

  bool enqueue(FenceQueue& queue, Slot slot, std::uint64_t fence, Change& change) {
    if (queue.push(slot, fence, core_.options.allocator)) return true;
    change.exhausted(core_, Shortage::memory);
    return false;
  }

 private:
  static constexpr std::size_t kFarthestClaim = std::size_t{1} << 24;

  H promise(Call call, const Site& site) {
    Change change(observer_, core_, call, site, Layout::kMoves);
    if (!this->find_room(call, change)) return {};
    const Slot slot = core_.slots.take();
    const std::uint32_t generation = core_.slots.generation_of(slot);
    core_.slots.promise();
    core_.slots.reserve(slot, generation);
    change.allocated(slot, generation);
    return make_handle<H>(slot, generation);
  }

  TENURE_CHANGE bool erase(H handle, const Site& site) {
    Change change(observer_, core_, Call::destroy, site);
    if (!contains(handle)) [[unlikely]] {
      return revoke(handle, change);
    }
    const auto slot = static_cast<Slot>(handle.index());
    const auto generation = static_cast<std::uint32_t>(handle.generation());
    if constexpr (!TENURE_TRACKING && Layout::kOnlyBytes) {
      core_.slots.remove(slot, generation);  // the steps below are empty, but not free at -O0
      return true;
    }
    if (change.leased(slot)) [[unlikely]] {
      change.destroying_leased(slot);
      return defer(slot, 0, change);
    }
    if (Layout::kPacked && is_held(slot, change)) [[unlikely]] {
      return defer(slot, 0, change);
    }
    kill(slot, generation, SlotState::dying, change);
    destruct(slot, generation, change);
    return true;
  }

  // Destroys a handle that is not live, if it is only allocated. Were this TENURE_COLD, g++ 12
  // would take a loop that destroys and then creates for cold code too, and optimise it for size.
  TENURE_OUTLINE bool revoke(H handle, Change& change) {
    if (!core_.slots.is_reserved(handle.index(), handle.generation())) {
      change.refuse_destroy(this->raw(handle));
      return false;
    }
    revoke(static_cast<Slot>(handle.index()), change);
    return true;
  }
  void revoke(Slot slot, Change& change) {
    core_.slots.revoke(slot, core_.slots.generation_of(slot));
    change.killed(slot);
  }

  // Whether a packed pool must leave its objects where they are for now.
  TENURE_INLINE bool is_held(Slot dying, Change& change) const {
    return change.holds_up_moves(dying) || this->is_busy();
  }

  // Counts what other threads have done. Returns true, to fit into a condition.
  bool settle(Change& change) {
    bool queued = true;
    objects_.settle(core_.slots, [&](Slot slot, std::uint64_t fence) {
      return queued = queued && waiting_.push(slot, fence, core_.options.allocator);
    });
    if (!queued) change.exhausted(core_, Shortage::memory);  // under none of the layout's locks
    return true;
  }

  // An object that is still leased goes on waiting. flush() has reported those that it could see.
  std::size_t destruct_due(std::uint64_t completed, Change& change) {
    const std::uint64_t reported = waiting_.arrivals();
    FenceQueue leased;
    const Rollback requeue{[&] {
      for (const auto& entry : leased) enqueue(waiting_, entry.slot, entry.fence, change);
    }};
    std::size_t count = 0;
    while (waiting_.has_due(completed) || (settle(change) && waiting_.has_due(completed))) {
      const FenceQueue::Entry entry = *waiting_.begin();
      if (change.leased(entry.slot)) {
        if (entry.arrival >= reported) change.destroying_leased(entry.slot);
        if (!enqueue(leased, entry.slot, entry.fence, change)) break;
        waiting_.pop();
      } else {
        waiting_.pop();
        change.flushed(entry.slot);
        destruct(entry.slot, core_.slots.generation_of(entry.slot), change);
        ++count;
      }
    }
    return count;
  }

  // All handles die before any destructor runs: what a destructor finds does not depend on slot
  // order, and a long chain of owners does not recurse. What destructors create goes the same way.
  void sweep(Change& change) {
    SlotTable& slots = core_.slots;
    settle(change);
    do {
      const bool reported = change.any_lease() && report_leased(change);
      const bool held = Layout::kPacked && (reported || is_held(kNoSlot, change));
      if ((reported || held) && !defer_leased(held, change)) return;
      revoke_all(change);
      if (held) return;
      for (auto at = slots.cursor(); at.next_live();) {
        kill(at.slot(), at.live_generation(), SlotState::doomed, change);
      }
      bool any = false;
      objects_.visit(slots, [&](Slot slot) {
        if (slots.state(slot) != SlotState::doomed) return;
        any = true;
        slots.execute(slot);
        destruct(slot, slots.generation_of(slot), change);
      });
      if (!any) return;  // a ConcurrentPool's size may count the constructor that has called this
      settle(change);
    } while (!this->empty() || slots.counts().reserved != 0);
  }

  bool report_leased(Change& change) {
    bool any = false;
    for (auto at = core_.slots.cursor(); at.next_live();) {
      if (!change.leased(at.slot())) continue;
      change.destroying_leased(at.slot());
      any = true;
    }
    return any;
  }

  // False if it ran out of memory.
  bool defer_leased(bool and_the_rest, Change& change) {
    for (auto at = core_.slots.cursor(); at.next_live();) {
      if ((and_the_rest || change.leased(at.slot())) && !defer(at.slot(), 0, change)) return false;
    }
    return true;
  }

  void revoke_all(Change& change) {
    for (auto at = core_.slots.cursor(); core_.slots.counts().reserved != 0 && at.next();) {
      if (core_.slots.state(at.slot()) == SlotState::reserved) revoke(at.slot(), change);
    }
  }

  void tear_down() noexcept {
    if (observer_.joined() || !(std::is_trivially_destructible_v<Values> && ...)) {
      const Site site = Site::unknown();
      Change change(observer_, core_, Call::teardown, site);
      do {
        sweep(change);
      } while (destruct_due(kAllFences, change) != 0);
    }
    observer_.leave();
    objects_ = {};
    core_.slots = {};
    waiting_ = {};
  }
};

}  // namespace tenure::detail
