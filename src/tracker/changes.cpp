// The calls that change a container: what each checks first, and what it records.
#include "tracker/leases.hpp"
#include "tracker/objects.hpp"
#include "tracker/pools.hpp"
#include "tracker/stacks.hpp"
#include "tracker/stories.hpp"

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
bool array_is_held(const Change& change) {
  return any_outer(change, [](const Change& outer) { return outer.running != Running::nothing; }) ||
         is_leased(*change.pool, kNoSlot);
}

// Whether a handle's object is being destructed, or was killed by the sweep that is running.
bool is_on_its_way_out(const Change& change, RawHandle handle) {
  const SlotTable& slots = change.core->slots;
  if (!slots.ever_issued(handle.index, handle.generation)) return false;
  const auto slot = static_cast<Slot>(handle.index);
  const std::uint32_t owner = slots.generations().rank(handle.generation) + 1;
  const std::vector<std::uint32_t>& swept = change.pool->swept;
  if (slot < swept.size() && swept[slot] != 0 && swept[slot] <= owner) return true;
  return owner == slots.owners(slot) && any_outer(change, [&](const Change& outer) {
           return outer.running == Running::destructor && outer.slot == slot;
         });
}

void finish(Change& change) {
  if (change.racing) return;
  PoolRecord& pool = *change.pool;
  if (is_sweep(change.call) &&
      !any_outer(change, [](const Change& c) { return is_sweep(c.call); })) {
    pool.swept = std::vector<std::uint32_t>();
  }
  pool.change = change.outer;
  if (change.outer == nullptr) pool.changer.store(nullptr, std::memory_order_release);
}

// All that is rare at the start of a change.
TENURE_COLD void check(Change& change, bool may_move) try {
  if (change.racing) report_data_race(change);
  if (change.call == Call::teardown) {
    const bool ending = thread_is_ending();
    if (ending) abandon_leases(*change.pool, *change.thread);
    if (ending ? is_leased(*change.pool, kNoSlot) : array_is_held(change)) {
      report_teardown_under_lease(change);
    }
  } else if (inside(change, Running::moves) || inside(change, Running::cleanup) ||
             (may_move && array_is_held(change))) {
    report_relocation_under_lease(change);
    if (inside(change, Running::moves)) stop_relocation(change);
  }
} catch (...) {
  finish(change);  // the constructor is throwing, so the destructor will not run
  throw;
}

}  // namespace

Change::Change(const Observer& observer, const PoolCore& container, Call kind, const Site& at,
               bool may_move)
    : pool(observer.record_ != nullptr ? observer.record_ : &observer.record(container)),
      core(&container),
      site(&at),
      thread(&this_thread()),
      call(kind) {
  const ThreadState* other = nullptr;
  if (pool->changer.compare_exchange_strong(other, thread, std::memory_order_acquire)) {
    pool->change_call = call;
    pool->change_site = at;
    pool->change = this;
  } else if (other == thread) {
    outer = std::exchange(pool->change, this);
  } else {
    racing = true;
  }
  if (other != nullptr || call == Call::teardown || (may_move && is_leased(*pool, kNoSlot))) {
    check(*this, may_move);
  }
}

Change::~Change() { finish(*this); }

void Change::constructing(Slot target) {
  slot = target;
  running = Running::constructor;
  const bool intact = pool->memory.occupy(slot);
  if (slot >= pool->issuer.slots) {
    pool->issuer.slots = std::size_t{slot} + 1;
    // The record may have served an earlier pool.
    Relaxed<ObjectRecord::History>& history = pool->slots->objects.ensure(slot).history;
    history = ObjectRecord::History{0, history.get().visit_gap};
    if (slot >= pool->slots->size) pool->slots->size.store(slot + 1, std::memory_order_release);
  }
  if (!intact) report_write_after_destroy(*this);
}

void Change::created(std::uint32_t generation) {
  running = Running::nothing;
  if (pool->memory.poisons()) pool->memory.close(slot);
  Issuer& issuer = pool->issuer;
  issuer.deepest_rank = std::max(issuer.deepest_rank.get(), issuer.generations.rank(generation));
  StackRecord& stack = stack_record(*thread, *pool->ledger, *site, __builtin_frame_address(0));
  record_birth(*pool->slots, slot, stack, join_scope(*thread));
}

void Change::killed(Slot target) noexcept {  // NOLINT(readability-make-member-function-const)
  record_death(pool->object(target), site_id(*thread, *site));
  if (!is_sweep(call)) return;
  pool->swept.resize(core->slots.used());
  if (pool->swept[target] == 0) pool->swept[target] = core->slots.owners(target);
}

void Change::destructing(Slot target) noexcept {
  slot = target;
  running = Running::destructor;
  if (pool->memory.poisons()) pool->memory.open(slot, 0);
}

void Change::vacated() noexcept {
  running = Running::nothing;
  pool->memory.vacate(slot);
}

bool Change::any_lease() const { return is_leased(*pool, kNoSlot); }
bool Change::leased(Slot target) const { return is_leased(*pool, target); }
void Change::destroying_leased(Slot target) const { report_destroy_under_lease(*this, target); }
void Change::exhausted(Shortage shortage) const { report_exhaustion(*this, shortage); }

void Change::refuse_destroy(RawHandle handle) const {
  if (core->ended || is_on_its_way_out(*this, handle)) return;
  report_bad_handle(*pool, *core, handle, call, *site);
}

void Observer::refuse_lease(const PoolCore& core, RawHandle handle, const Site& site) const {
  report_bad_handle(record(core), core, handle, Call::lease, site);
  std::abort();  // not reached: a lease cannot go on
}

Relocation::Relocation(Change& change) : change_(change) {
  if (change.core->slots.capacity() != 0 && array_is_held(change)) stop_relocation(change);
  change.running = Running::moves;
  change.pool->memory.unguard();
}

void Relocation::commit(const Storage& storage) {
  change_.running = Running::cleanup;
  if (change_.pool->ledger == nullptr) open_ledger(*change_.pool, *change_.core, storage.size);
  change_.pool->memory.settle(storage, *change_.core);
}

Relocation::~Relocation() {
  SlotMemory& memory = change_.pool->memory;
  if (change_.running == Running::moves) memory.settle(memory.storage(), *change_.core);
  change_.running = Running::nothing;
}

}  // namespace tenure::detail
