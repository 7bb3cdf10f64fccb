// The calls that change a container: what each checks first, and what it records.
#include "tracker/leases.hpp"
#include "tracker/objects.hpp"
#include "tracker/pools.hpp"
#include "tracker/stacks.hpp"
#include "violations/stories.hpp"

namespace tenure::detail {
namespace {

using Running = Change::Running;

bool is_sweep(Call call) { return call == Call::clear || call == Call::teardown; }

template <class Test>
bool any_outer(const Change& change, Test test) {
  for (const Change* outer = change.outer; outer != nullptr; outer = outer->outer) {
    if (test(*outer)) return true;
  }
  return false;
}

bool inside(const Change& change, Running running) {
  return any_outer(change, [&](const Change& outer) { return outer.running == running; });
}

// An object's own constructor and destructor count as leases.
bool is_running_members(const Change& change) {
  return any_outer(change, [](const Change& outer) { return outer.running != Running::nothing; });
}

bool array_is_held(const Change& change) {
  return is_running_members(change) || is_leased(*change.pool, kNoSlot);
}

// Whether a handle's object is being destructed, or was killed by the sweep that is running.
bool is_on_its_way_out(const Change& change, RawHandle handle) {
  const SlotTable& slots = change.core->slots;
  if (!slots.ever_issued(handle.index, handle.generation)) return false;
  const auto slot = static_cast<Slot>(handle.index);
  const bool died_last = slots.deaths_since(slot, handle.generation) == 0;
  const std::uint32_t owner = slots.generations().rank(handle.generation) + 1;
  if (change.pool->swept.contains(slot, owner, died_last)) return true;
  return died_last && any_outer(change, [&](const Change& outer) {
           return outer.running == Running::destructor && outer.slot == slot;
         });
}

TENURE_INLINE void begin_turn(Change& change, PoolRecord& pool, Call call, const Site& site) {
  change.claim = is_sweep(call) ? nullptr : &pool.turns.holder();
  pool.change = &change;
  pool.turns.call = call;
  pool.turns.site.set(site);
}

// All that a change checks before it starts.
TENURE_OUTLINE void check(Change& change, bool may_move) try {
  PoolRecord& pool = *change.pool;
  if (change.racing) {
    report_data_race(change);
    change.racing = !pool.turns.wait_and_take(change.thread);
    if (!change.racing) begin_turn(change, pool, change.call, *change.site);
  }
  if (change.call == Call::teardown) {
    const bool ending = thread_is_ending();
    if (ending) abandon_leases(pool, *change.thread);
    if (ending ? is_leased(pool, kNoSlot) : array_is_held(change)) {
      report_teardown_under_lease(change);
    }
  } else if (inside(change, Running::moves) || inside(change, Running::cleanup) ||
             (may_move && array_is_held(change))) {
    report_relocation_under_lease(change);
    if (inside(change, Running::moves)) stop_relocation(change);
  }
} catch (...) {
  change.finish();  // the constructor is throwing, so the destructor will not run
  throw;
}

TENURE_OUTLINE void begin(Change& change, const Observer& observer, bool may_move) {
  PoolRecord& pool = observer.record(*change.core);
  change.pool = &pool;
  change.poisons = pool.memory.poisons();
  change.thread = &this_thread();
  change.sweeping = is_sweep(change.call);
  const ThreadState* holder = pool.turns.take(change.thread);
  if (holder == nullptr) {
    begin_turn(change, pool, change.call, *change.site);
  } else if (holder == change.thread) {
    change.outer = std::exchange(pool.change, &change);
    change.sweeping |= change.outer->sweeping;
  } else {
    change.racing = true;
  }
  check(change, may_move);
}

void forget_history(ObjectRecord& object) {
  object.history = ObjectRecord::History{0, object.history.get().visit_gap};
}

// The records of new slots may have served an earlier pool.
TENURE_OUTLINE void add_records(PoolRecord& pool, Slot last) {
  for (std::size_t slot = pool.issuer.slots; slot <= last; ++slot) {
    forget_history(pool.slots->objects.ensure(slot));
  }
  pool.issuer.slots = std::size_t{last} + 1;
  if (last >= pool.slots->size) pool.slots->size.store(last + 1, std::memory_order_release);
}

TENURE_INLINE void ensure_record(PoolRecord& pool, Slot slot) {
  if (slot >= pool.issuer.slots) [[unlikely]] {
    add_records(pool, slot);
  }
}

TENURE_INLINE void note_birth(const Change& change, Slot slot, std::uint32_t generation,
                              StackRecord& birthplace) {
  change.pool->issuer.note(generation);
  record_birth(*change.pool->slots, slot, birthplace, join_scope(*change.thread));
}

TENURE_OUTLINE void note_swept(const Change& change, Slot slot) {
  change.pool->swept.note_death(slot, change.core->slots.owners(slot), is_sweep(change.call));
}

}  // namespace

Change::Change(const Observer& observer, const PoolCore& container, Call kind, const Site& at,
               bool may_move)
    : pool(observer.record_), core(&container), site(&at), thread(thread_state), call(kind) {
  PoolRecord* const known = pool;
  ThreadState* const self = thread;
  if (known == nullptr || is_sweep(kind) || !known->turns.take_as_regular(self)) [[unlikely]] {
    begin(*this, observer, may_move);
    return;
  }
  poisons = known->memory.poisons();
  begin_turn(*this, *known, kind, at);
  if (may_move && may_be_leased(*known, *self)) check(*this, may_move);
}

void Change::finish() noexcept {  // NOLINT(readability-make-member-function-const)
  if (racing) return;
  if (sweeping && (outer == nullptr || !outer->sweeping)) pool->swept = {};
  pool->change = outer;
  if (outer == nullptr) store_null(pool->turns.holder());
}

void Change::allocated(Slot target, std::uint32_t generation) const {
  ensure_record(*pool, target);
  note_birth(*this, target, generation,
             stack_record(*thread, *pool->ledger, *site, __builtin_frame_address(0)));
  pool->object(target).add_flags(capture::kUnconstructed);
}

// The stack is looked up this early as that needs nothing from the slot, and so can run while a
// destroy() just before is still waiting for the slot's memory.
void Change::constructing(Slot target) {
  slot = target;
  running = Running::constructor;
  if (call != Call::construct) {
    birthplace = &stack_record(*thread, *pool->ledger, *site, __builtin_frame_address(0));
  }
  ensure_record(*pool, target);
  if (!pool->memory.occupy(target)) report_write_after_destroy(*this);
}

void Change::constructed(Slot target) noexcept {
  running = Running::nothing;
  pool->memory.end_work(target);
  record_construction(*pool->slots, target);
}

[[gnu::flatten]] void Change::created(Slot target, std::uint32_t generation) {
  running = Running::nothing;
  pool->memory.end_work(target);
  note_birth(*this, target, generation, *birthplace);
}

[[gnu::flatten]] void Change::killed(Slot target) const noexcept {
  pool->memory.prefetch(target);
  if (sweeping) note_swept(*this, target);
  if (call == Call::collect) record_collection(*pool->slots, target);
  record_death(*thread, pool->object(target), site_id(*thread, *site));
}

void Change::skipped_owners(Slot target) const noexcept { forget_history(pool->object(target)); }
void Change::deferred(Slot target) const noexcept { record_request(*pool->slots, target); }
void Change::flushed(Slot target) const noexcept { record_flush(*pool->slots, target); }

void Change::expose() const noexcept { pool->memory.begin_work(pool->memory.place_of(slot)); }

void Change::vacated(Slot target) noexcept {
  running = Running::nothing;
  pool->memory.vacate(target);
}

void Change::moving(Slot target, Place from) noexcept {
  // A destructor has opened a lease since holds_up_moves(), and left it open.
  if (leased(target)) {
    report_relocation_under_lease(*this);
    stop_relocation(*this);
  }
  running = Running::cleanup;
  pool->memory.occupy(target);
  pool->memory.begin_work(from);
}

void Change::moved(Slot target, Place from) noexcept {
  running = Running::nothing;
  pool->memory.end_work(target);
  pool->memory.vacate_place(from);
}

void Change::attach(const Storage& array) const {
  if (pool->ledger == nullptr) open_ledger(*pool, *core, array.size);
  pool->memory.attach(array, *core);
}
void Change::detach(std::size_t first) const noexcept { pool->memory.detach(first); }

bool Change::holds_up_moves(Slot target) const {
  // check() has reported these already.
  if (call == Call::teardown || inside(*this, Running::cleanup)) return call != Call::teardown;
  bool held = is_running_members(*this);
  const LeaseEntry* excused = nullptr;
  if (!held && may_be_leased(*pool, *thread)) {
    held = find_lease(*pool, kNoSlot, [&](const LeaseEntry& entry) {
      return entry.call != Call::each || target == kNoSlot || entry.slot != target ||
             std::exchange(excused, &entry) != nullptr;
    });
  }
  if (held) report_relocation_under_lease(*this);
  if (!held && excused != nullptr) leave_place(*excused);
  return held;
}

bool Change::any_lease() const { return leased(kNoSlot); }
bool Change::leased(Slot target) const {
  return may_be_leased(*pool, *thread) && is_leased(*pool, target);
}
bool Change::is_in_others_statement(Slot target) const {
  return !find_lease(*pool, target, [&](const LeaseEntry& entry) {
    const auto is_it = [&](const LeaseEntry& own) { return &own == &entry; };
    return !is_address(entry.site.get()) || std::ranges::any_of(thread->leases, is_it);
  });
}
void Change::destroying_leased(Slot target) const { report_destroy_under_lease(*this, target); }
void Change::exhausted(const PoolCore& /*container*/, Shortage shortage) const {
  report_exhaustion(*this, shortage);
}

void Change::refuse_destroy(RawHandle handle) const {
  if (core->ended || is_on_its_way_out(*this, handle)) return;
  report_bad_handle(*pool, *core, handle, call, *site);
}

void Observer::refuse_lease(const PoolCore& core, RawHandle handle, const Site& site) const {
  report_bad_handle(record(core), core, handle, Call::lease, site);
  std::abort();  // not reached: a lease cannot go on
}

void Observer::refuse_ref(ViolationKind kind, Text pool, const Site& site) {
  report_empty_ref(kind, pool, site);
  std::abort();  // not reached
}

Relocation::Relocation(Change& change) : change_(change) {
  if (change.core->slots.capacity() != 0 && array_is_held(change)) stop_relocation(change);
  change.running = Running::moves;
  change.pool->memory.unguard();
}

void Relocation::commit(const Storage* arrays, std::size_t count, const Packing& packing) {
  change_.running = Running::cleanup;
  PoolRecord& pool = *change_.pool;
  std::size_t object_size = 0;
  for (const Storage& array : std::span(arrays, count)) object_size += array.size;
  if (pool.ledger == nullptr) open_ledger(pool, *change_.core, object_size);
  pool.memory.replace({arrays, count}, packing, *change_.core);
  pool.memory.guard(*change_.core);
}

Relocation::~Relocation() {
  if (change_.running == Running::moves) change_.pool->memory.guard(*change_.core);
  change_.running = Running::nothing;
}

}  // namespace tenure::detail
