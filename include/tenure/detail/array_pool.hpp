// Pool and FixedPool: a slot table, an array of objects and an observer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "tenure/detail/construct.hpp"
#include "tenure/detail/fence_queue.hpp"
#include "tenure/detail/observer.hpp"
#include "tenure/detail/ranges.hpp"
#include "tenure/detail/slot_array.hpp"
#include "tenure/handle.hpp"
#include "tenure/lease.hpp"

namespace tenure::detail {

template <class T, class H, bool Grows>
class ArrayPool {
 public:
  using value_type = T;
  using handle_type = H;

  // Objects stay where they are, so open leases stay good. The source is left empty and usable.
  ArrayPool(ArrayPool&& other) noexcept
      : objects_(take(other.objects_)),
        core_{take(other.core_.slots), other.core_.options, other.core_.slot_limit,
              static_cast<Name&&>(other.core_.name)},
        waiting_(take(other.waiting_)),
        observer_(static_cast<Observer&&>(other.observer_)) {}

  ArrayPool& operator=(ArrayPool&& other) noexcept {
    ArrayPool source(static_cast<ArrayPool&&>(other));  // `other` may live in one of our objects
    tear_down();
    objects_ = take(source.objects_);
    core_ = static_cast<PoolCore&&>(source.core_);
    source.core_.slots = {};
    waiting_ = take(source.waiting_);
    observer_ = static_cast<Observer&&>(source.observer_);
    return *this;
  }

  // Globals die in an order that few programs control, so a dead pool still answers as an empty
  // one.
  ~ArrayPool() {
    tear_down();
    const Name freed(static_cast<Name&&>(core_.name));
    core_.ended = true;
    keep_stores(this);
  }

  // create(args...) builds a T from up to 16 constructor or aggregate arguments, or from a list in
  // braces. At the pool's limit it is a violation, and try_create(args...) returns null.
  TENURE_CREATORS(create)
  TENURE_CREATORS(try_create)

  // True if it destroyed something. The null handle is a quiet no-op.
  TENURE_INLINE bool destroy(H handle, Site site = Site::current()) {
    return handle && erase(handle, site);
  }

  // Kills the handle now, even under a lease. The object waits for a flush() that reaches `fence`.
  bool destroy_later(H handle, std::uint64_t fence, Site site = Site::current()) {
    if (!handle) return false;
    Change change(observer_, core_, Call::destroy_later, site);
    return may_destroy(handle, change) && defer(static_cast<Slot>(handle.index()), fence, change);
  }
  bool destroy_later(H handle, Site site = Site::current()) {
    return destroy_later(handle, 0, site);
  }

  // Destructs the waiting objects whose fence is at most `completed`, or all. Returns how many.
  std::size_t flush(std::uint64_t completed, Site site = Site::current()) {
    Change change(observer_, core_, Call::flush, site);
    if (change.any_lease()) {
      for (const FenceQueue::Entry& entry : waiting_) {
        if (entry.fence <= completed && change.leased(entry.slot)) {
          change.destroying_leased(entry.slot);
        }
      }
    }
    return destruct_due(completed, change);
  }
  std::size_t flush(Site site = Site::current()) { return flush(kAllFences, site); }

  // Kills every handle, then runs the destructors. What destroy_later() left still waits.
  void clear(Site site = Site::current()) {
    Change change(observer_, core_, Call::clear, site);
    sweep(change);
  }

  // Makes room for `count` live objects, within the pool's limits.
  void reserve(std::size_t count, Site site = Site::current()) {
    Change change(observer_, core_, Call::reserve, site, Grows);
    const SlotTable::Counts& counts = core_.slots.counts();
    const std::size_t wanted = smaller(smaller(count, core_.options.max_size), core_.slot_limit);
    const std::size_t slots = smaller(wanted + counts.dying + counts.retired, core_.slot_limit);
    if (slots > core_.slots.capacity() && !grow(slots, change))
      change.exhausted(core_, Shortage::memory);
  }

  TENURE_INLINE bool contains(H handle) const {
    return core_.slots.is_live(handle.index(), handle.generation());
  }

  // A handle that is not live stops the program.
  TENURE_INLINE Lease<T> lease(H handle, Site site = Site::current()) {
    return lend<T>(checked(handle, site), Call::lease, site);
  }
  TENURE_INLINE Lease<const T> lease(H handle, Site site = Site::current()) const {
    return lend<const T>(checked(handle, site), Call::lease, site);
  }

  // Empty if the handle is not live.
  TENURE_INLINE Lease<T> try_lease(H handle, Site site = Site::current()) {
    return contains(handle) ? lend<T>(handle, Call::lease, site) : Lease<T>();
  }
  TENURE_INLINE Lease<const T> try_lease(H handle, Site site = Site::current()) const {
    return contains(handle) ? lend<const T>(handle, Call::lease, site) : Lease<const T>();
  }

  // A try_lease() that leak reports do not count as a use: for inspectors and overlays.
  TENURE_INLINE Lease<const T> peek(H handle, Site site = Site::current()) const {
    return contains(handle) ? lend<const T>(handle, Call::peek, site) : Lease<const T>();
  }

  // Null, or a pointer that is good while the object lives. Only for pools that never move.
  TENURE_INLINE T* get(H handle, Site site = Site::current()) requires(!Grows) {
    return hand_out(handle, site);
  }
  TENURE_INLINE const T* get(H handle, Site site = Site::current()) const requires(!Grows) {
    return hand_out(handle, site);
  }

  // `for (auto [handle, object] : pool.each())`, in slot order. Objects may be destroyed meanwhile.
  TENURE_INLINE Each<T, H> each(Site site = Site::current()) { return each(0, kNoSlot, site); }
  TENURE_INLINE Each<const T, H> each(Site site = Site::current()) const {
    return each(0, kNoSlot, site);
  }

  // The same over the slots [first, last), of the capacity() that there are: for a parallel-for.
  TENURE_INLINE Each<T, H> each(std::size_t first, std::size_t last, Site site = Site::current()) {
    return {{core_.slots, first, last}, objects_.base(), observer_.each(core_, site)};
  }
  TENURE_INLINE Each<const T, H> each(std::size_t first, std::size_t last,
                                      Site site = Site::current()) const {
    return {{core_.slots, first, last}, objects_.base(), observer_.each(core_, site)};
  }

  // A snapshot that holds no lease, so the loop over it may create.
  Handles<H> handles() const { return Handles<H>(core_.slots); }

  TENURE_INLINE std::size_t size() const { return core_.slots.counts().live; }
  TENURE_INLINE bool empty() const { return size() == 0; }
  // In slots, retired and waiting ones included.
  std::size_t capacity() const { return Grows ? core_.slots.capacity() : core_.slot_limit; }
  PoolStats stats() const {
    const SlotTable::Counts& counts = core_.slots.counts();
    return {counts.live, counts.peak, counts.retired, waiting_.size()};
  }

  // These three inform leak reports. They do nothing with debug off, or if the handle is not live.

  // Gives the object a label, and says how many bytes it pins elsewhere.
  TENURE_INLINE void describe(H handle, Text label, std::uint64_t bytes = 0,
                              Site /*site*/ = Site::current()) const {
    if (contains(handle)) observer_.describe(static_cast<Slot>(handle.index()), label, bytes);
  }
  // The object is long-lived on purpose.
  TENURE_INLINE void keep(H handle, Site /*site*/ = Site::current()) const {
    if (contains(handle)) observer_.keep(static_cast<Slot>(handle.index()));
  }
  // The object should be gone within a few frames.
  TENURE_INLINE void expect_destroyed(H handle, Site /*site*/ = Site::current()) const {
    if (contains(handle)) observer_.expect_destroyed(static_cast<Slot>(handle.index()));
  }

 protected:
  constexpr ArrayPool(Text name, std::size_t slot_limit, const PoolOptions& options)
      : core_{{}, options, smaller(slot_limit, kIndexLimit), Name(name)},
        observer_(Observer::of<H>()) {}

 private:
  using Objects = SlotArray<std::remove_const_t<T>>;

  static constexpr std::uint64_t kAllFences = ~std::uint64_t{0};
  static constexpr std::size_t kIndexLimit =
      H::index_bits < 32 ? std::size_t{1} << H::index_bits % 32 : kNoSlot;

  static constexpr std::size_t smaller(std::size_t a, std::size_t b) { return a < b ? a : b; }

  TENURE_INLINE H checked(H handle, const Site& site) const {
    if (!contains(handle)) [[unlikely]] {
      observer_.refuse_lease(core_, {handle.index(), handle.generation()}, site);
    }
    return handle;
  }

  template <class U>
  TENURE_INLINE Lease<U> lend(H handle, Call call, const Site& site) const {
    const auto slot = static_cast<Slot>(handle.index());
    return {objects_.at(slot), observer_.lease(slot, call, site)};
  }

  TENURE_INLINE T* hand_out(H handle, const Site& site) const {
    if (!contains(handle)) return nullptr;
    observer_.hand_out(static_cast<Slot>(handle.index()), site);
    return objects_.at(handle.index());
  }

  TENURE_INLINE bool at_max_size() const {
    return size() + core_.slots.counts().reserved >= core_.options.max_size;
  }

  template <class... Args>
  TENURE_CHANGE H insert(Call call, const Site& site, Args&&... args) {
    Change change(observer_, core_, call, site, Grows);
    // Growth runs destructors, which may take the new room.
    while (at_max_size() || !core_.slots.has_room()) [[unlikely]] {
        if (!make_room(call, change)) return {};
      }
    const Slot slot = core_.slots.take();
    const std::uint32_t generation = core_.slots.generation_of(slot);
    if constexpr (!TENURE_TRACKING && std::is_trivially_constructible_v<T, Args...>) {
      core_.slots.add(slot, generation);  // nothing can fail, or look, before the object is whole
      construct<T>(objects_.at(slot), static_cast<Args&&>(args)...);
    } else {
      core_.slots.reserve(slot, generation);
      Rollback rollback{[&] {
        change.vacated();
        core_.slots.cancel(slot, generation);
      }};
      change.constructing(slot);
      construct<T>(objects_.at(slot), static_cast<Args&&>(args)...);
      rollback.dismissed = true;
      core_.slots.publish(slot, generation);
      change.created(generation);
    }
    return make_handle<H>(slot, generation);
  }

  TENURE_COLD bool make_room(Call call, Change& change) {
    const std::size_t slots = core_.slots.capacity();
    Shortage shortage = at_max_size() ? Shortage::max_size : Shortage::slots;
    if (shortage == Shortage::slots && slots < core_.slot_limit) {
      std::size_t wanted = slots + (slots != 0 ? slots : smaller(16, 1 + 4096 / sizeof(T)));
      // Only retired and waiting slots take a pool beyond max_size.
      if (slots < core_.options.max_size) wanted = smaller(wanted, core_.options.max_size);
      if (grow(smaller(wanted, core_.slot_limit), change)) return true;
      shortage = Shortage::memory;
    }
    if (call == Call::create) change.exhausted(core_, shortage);
    return false;
  }

  // Moves every object before it destructs any, so that destructors find only whole ones.
  bool grow(std::size_t slots, Change& change) {
    static_assert(!Grows || std::is_move_constructible_v<std::remove_const_t<T>>,
                  "a Pool moves its objects as it grows; a FixedPool never does");
    if (!Grows) slots = core_.slot_limit;
    const Allocator& allocator = core_.options.allocator;
    SlotTable table(core_.slots, slots, allocator);
    Objects array(slots, allocator);
    if (table.capacity() == 0 || !array) return false;

    Relocation relocation(change);
    const SlotTable::Counts& counts = core_.slots.counts();
    if (growing_ || counts.reserved != 0 || counts.dying != waiting_.size()) {
      core_.stop(ViolationKind::relocation_under_lease,
                 "the array must grow under the constructor or destructor of one of its objects");
    }
    growing_ = true;
    const Rollback done{[this] { growing_ = false; }};
    if (core_.slots.capacity() == 0) {
      table.set_generations(choose_generations(H::generation_bits, core_.name, core_.options.seed));
    }
    if constexpr (Grows) array.move_from(objects_, core_.slots);

    const SlotTable old_table = take(core_.slots);
    Objects old_array = take(objects_);
    core_.slots = take(table);
    objects_ = take(array);
    relocation.commit(objects_.storage(slots));
    old_array.destruct(old_table, old_table.used());
    return true;
  }

  TENURE_CHANGE bool erase(H handle, const Site& site) {
    Change change(observer_, core_, Call::destroy, site);
    if (!may_destroy(handle, change)) return false;
    const auto slot = static_cast<Slot>(handle.index());
    if (change.leased(slot)) [[unlikely]] {
      change.destroying_leased(slot);
      return defer(slot, 0, change);
    }
    const auto generation = static_cast<std::uint32_t>(handle.generation());
    kill(slot, generation, SlotState::dying, change);
    destruct(slot, generation, change);
    return true;
  }

  TENURE_INLINE bool may_destroy(H handle, Change& change) const {
    if (contains(handle)) [[likely]] {
      return true;
    }
    change.refuse_destroy({handle.index(), handle.generation()});
    return false;
  }

  TENURE_INLINE void kill(Slot slot, std::uint32_t generation, SlotState next, Change& change) {
    core_.slots.kill(slot, generation, next);
    change.killed(slot);
  }

  TENURE_INLINE void destruct(Slot slot, std::uint32_t generation, Change& change) {
    struct Release {  // even if the destructor throws
      SlotTable& slots;
      Change& change;
      Slot slot;
      std::uint32_t generation;
      TENURE_INLINE ~Release() {
        change.vacated();
        slots.release(slot, generation);
      }
    } const release{core_.slots, change, slot, generation};
    change.destructing(slot);
    objects_.at(slot)->~T();
  }

  bool enqueue(FenceQueue& queue, Slot slot, std::uint64_t fence, Change& change) {
    if (queue.push(slot, fence, core_.options.allocator)) return true;
    change.exhausted(core_, Shortage::memory);
    return false;
  }

  bool defer(Slot slot, std::uint64_t fence, Change& change) {
    if (!enqueue(waiting_, slot, fence, change)) return false;
    kill(slot, core_.slots.generation_of(slot), SlotState::dying, change);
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
    while (waiting_.has_due(completed)) {
      const FenceQueue::Entry entry = *waiting_.begin();
      if (change.leased(entry.slot)) {
        if (entry.arrival >= reported) change.destroying_leased(entry.slot);
        if (!enqueue(leased, entry.slot, entry.fence, change)) break;
        waiting_.pop();
      } else {
        waiting_.pop();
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
    do {
      if (change.any_lease() && !defer_leased(change)) return;
      for (auto at = slots.cursor(); at.next_live();) {
        kill(at.slot(), at.live_generation(), SlotState::doomed, change);
      }
      for (auto at = slots.cursor(); at.next();) {
        if (slots.state(at.slot()) != SlotState::doomed) continue;
        slots.execute(at.slot());
        destruct(at.slot(), slots.generation_of(at.slot()), change);
      }
    } while (!empty());
  }

  bool defer_leased(Change& change) {
    for (auto at = core_.slots.cursor(); at.next_live();) {
      if (change.leased(at.slot())) change.destroying_leased(at.slot());
    }
    for (auto at = core_.slots.cursor(); at.next_live();) {
      if (change.leased(at.slot()) && !defer(at.slot(), 0, change)) return false;
    }
    return true;
  }

  void tear_down() noexcept {
    if (observer_.joined() || (objects_ && !std::is_trivially_destructible_v<T>)) {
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

  Objects objects_;
  PoolCore core_;
  FenceQueue waiting_;
  bool growing_ = false;
  Observer observer_;
};

}  // namespace tenure::detail
