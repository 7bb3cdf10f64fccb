// Every way of reaching a live object: leases, each(), spans and get().
#include "tracker/leases.hpp"

#include <map>
#include <tuple>

#include "tracker/stacks.hpp"

namespace tenure::detail {
namespace {

constexpr Tick kLongLease = 8;
constexpr std::size_t kMostLongLeases = 256;

// The leases that did not fit their thread's table. Being sorted, they stay quick to search however
// many there are.
using SpillKey = std::tuple<const PoolRecord*, Slot, const LeaseEntry*>;
struct Spilled : std::map<SpillKey, std::unique_ptr<LeaseEntry>> {};

SpillKey spill_key(const PoolRecord* pool, const LeaseEntry& entry) {
  return {pool, holds_array(entry.call) ? kNoSlot : entry.slot.get(), &entry};
}

TENURE_INLINE LeaseEntry* fill(LeaseEntry& entry, PoolRecord& pool, Slot slot, Call call,
                               const Site& site, bool plain) {
  entry.slot = slot;
  entry.opened = records.clock.now;
  entry.call = call;
  entry.plain = plain;
  entry.site.set(site);
  atomically(entry.pool).store(&pool, std::memory_order_release);
  return &entry;
}

TENURE_COLD LeaseEntry* spill(PoolRecord& pool, Slot slot, Call call, const Site& site) {
  const TrackerLock lock;
  auto entry = std::make_unique<LeaseEntry>();
  entry->spilled = true;
  fill(*entry, pool, slot, call, site, false);
  pool.spilled_leases = pool.spilled_leases + 1;
  const SpillKey key = spill_key(&pool, *entry);
  return immortal<Spilled>().emplace(key, std::move(entry)).first->second.get();
}

TENURE_COLD void unspill(PoolRecord& pool, const LeaseEntry& entry) {
  const TrackerLock lock;
  pool.spilled_leases = pool.spilled_leases - 1;
  immortal<Spilled>().erase(spill_key(&pool, entry));
}

// Under AddressSanitizer: has a lease hold these places open, and no others.
void hold_open(LeaseEntry& entry, PoolRecord& pool, Place first, Place last) {
  const SiteId site = first != last ? site_id(this_thread(), entry.site.get()) : 0;
  for (Place place = first; place != last; ++place) pool.memory.open(place, site);
  for (Place place = entry.first; place != entry.last; ++place) pool.memory.close(place);
  entry.first = first;
  entry.last = last;
}

// An each() may have lost its object already, and then a packed pool has no place for it.
TENURE_OUTLINE void hold_open(LeaseEntry& entry, PoolRecord& pool, Slot slot) {
  if (entry.call == Call::each && pool.memory.is_packed() && !pool.object(slot).is_live()) {
    return hold_open(entry, pool, 0, 0);
  }
  const Place place = pool.memory.place_of(slot);
  hold_open(entry, pool, place, place + 1);
}

// The first entry that is free, or null.
TENURE_INLINE LeaseEntry* vacancy(ThreadState& thread) {
  for (std::uint32_t i = 0; i < thread.leases.size(); ++i) {
    if (thread.leases[i].owner() == nullptr) [[likely]] {
      if (i >= thread.leases_used) thread.leases_used = i + 1;
      return &thread.leases[i];
    }
  }
  return nullptr;
}

TENURE_OUTLINE LeaseEntry* prepare_and_enter(PoolRecord& pool, Slot slot, Call call,
                                             const Site& site) {
  ThreadState& thread = this_thread();
  if ((pool.leasers.load(std::memory_order_relaxed) & thread.bit) == 0) pool.leasers |= thread.bit;
  LeaseEntry* entry = vacancy(thread);
  entry = entry != nullptr ? fill(*entry, pool, slot, call, site, !pool.memory.poisons())
                           : spill(pool, slot, call, site);
  entry->first = entry->last = 0;
  if (pool.memory.poisons() && slot != kNoSlot) hold_open(*entry, pool, slot);
  return entry;
}

TENURE_INLINE LeaseEntry* enter(PoolRecord& pool, Slot slot, Call call, const Site& site) {
  ThreadState* thread = thread_state;
  if (thread != nullptr && (pool.leasers.load(std::memory_order_relaxed) & thread->bit) != 0 &&
      !pool.memory.poisons()) [[likely]] {
    if (LeaseEntry* entry = vacancy(*thread)) return fill(*entry, pool, slot, call, site, true);
  }
  return prepare_and_enter(pool, slot, call, site);
}

TENURE_OUTLINE LeaseEntry* enter_from(const void* caller, PoolRecord& pool, Slot slot) {
  return enter(pool, slot, Call::lease, site_at(caller));
}

TENURE_INLINE void note_visit(ObjectRecord& object) {
  const Tick now = records.clock.now;
  const Tick last = object.last_event;
  if (last == now || !object.is_live()) return;
  ObjectRecord::History history = object.history;
  history.visit_gap = last == 0 ? capture::kNever : capture::bucket_of(now - last);
  object.history = history;
  object.last_event = now;
}

void review(const LeaseEntry& entry) {
  const PoolRecord* pool = entry.owner();
  const Tick ticks = records.clock.between(entry.opened, records.clock.now);
  if (pool == nullptr || ticks < kLongLease) return;
  ObjectRecord* object =
      entry.call == Call::lease ? pool->slots->objects.find(entry.slot) : nullptr;
  if (object != nullptr && object->is_live()) object->use(records.clock.now);

  struct Known : absl::flat_hash_map<std::pair<const char*, SiteId>, std::uint32_t> {};
  auto& known = immortal<Known>();
  const std::pair key{pool->name(), site_id(this_thread(), entry.site.get())};
  if (!known.contains(key)) {
    if (known.size() == kMostLongLeases) return;
    known[key] = records.long_leases.add([&](LongLeaseRecord& r) {
      r = {key.first, key.second, 0};
    });
  }
  Relaxed<Tick>& longest = records.long_leases[known[key]].ticks;
  longest = std::max(longest.get(), ticks);
}

}  // namespace

Opened Observer::lease(Slot slot, const Site& site) const {
  PoolRecord& pool = *record_;
  pool.object(slot).use(records.clock.now);
  if (site.line() == 0) [[unlikely]] {
    return enter_from(__builtin_return_address(0), pool, slot);
  }
  return enter(pool, slot, Call::lease, site);
}

Opened Observer::peek(Slot slot, const Site& site) const {
  return enter(*record_, slot, Call::peek, site);
}

Opened Observer::each(const PoolCore& core, const Site& site) const {
  return enter(record(core), kNoSlot, Call::each, site);
}

// Like each(), a span is only a visit, since every object gets it.
Opened Observer::span(const PoolCore& core, const Tenant* owners, std::size_t first,
                      std::size_t last, const Site& site) const {
  PoolRecord& pool = record(core);
  LeaseEntry* entry = enter(pool, kNoSlot, Call::span, site);
  for (std::size_t place = first; owners != nullptr && place < last; ++place) {
    note_visit(pool.object(owners[place].slot));
  }
  if (pool.memory.poisons()) {
    hold_open(*entry, pool, static_cast<Place>(first), static_cast<Place>(last));
  }
  return entry;
}

void Observer::hand_out(Slot slot, const Site& site) const {
  record_->object(slot).use(records.clock.now);
  if (!record_->memory.poisons()) return;
  const Site caller = site.line() != 0 ? site : site_at(__builtin_return_address(0));
  record_->memory.hand_out(slot, site_id(this_thread(), caller));
}

void Ticket::visit(OpenLease* open, Slot slot) noexcept {
  auto* entry = static_cast<LeaseEntry*>(open);
  PoolRecord& pool = *entry->owner();
  entry->slot = slot;
  note_visit(pool.object(slot));
  if (pool.memory.poisons()) [[unlikely]] {
    hold_open(*entry, pool, slot);
  }
}

void Ticket::end(OpenLease* open) noexcept {
  auto* entry = static_cast<LeaseEntry*>(open);
  PoolRecord* pool = entry->owner();
  if (pool == nullptr) return;  // abandoned
  if (pool->memory.poisons()) hold_open(*entry, *pool, 0, 0);
  if (entry->spilled) return unspill(*pool, *entry);
  store_null(entry->pool);
}

bool find_spilled_lease(const PoolRecord& pool, Slot slot, LeaseTest test) {
  const TrackerLock lock;
  const auto& spilled = immortal<Spilled>();
  for (auto at = spilled.lower_bound({&pool, slot == kNoSlot ? 0 : slot, nullptr});
       at != spilled.end() && std::get<0>(at->first) == &pool && std::get<1>(at->first) <= slot;
       ++at) {
    if (test(*at->second)) return true;
  }
  return false;
}

bool is_leased(PoolRecord& pool, Slot slot) {
  const auto any = [](const LeaseEntry&) { return true; };
  if (find_lease(pool, kNoSlot, any)) return slot == kNoSlot || find_lease(pool, slot, any);
  // The workers of a parallel-for need not be asked again.
  if (!pool.threaded)
    pool.leasers.store(pool.leasers & this_thread().bit, std::memory_order_relaxed);
  return false;
}

void leave_place(const LeaseEntry& each) {
  if (each.first != each.last) hold_open(const_cast<LeaseEntry&>(each), *each.owner(), 0, 0);
}

void abandon_other_threads() {
  if (threads.size() == 1) return;
  pools.for_each([](PoolRecord& pool) { pool.memory.unlock_all(); });
  threads.for_each([](ThreadState& thread) {
    if (&thread == thread_state) return;
    for (LeaseEntry& entry : thread.leases) store_null(entry.pool);
  });
}

void abandon_leases(const PoolRecord& pool, ThreadState& thread) {
  for (LeaseEntry& entry : thread.leases) {
    if (entry.owner() == &pool) store_null(entry.pool);
  }
}

void review_leases() {
  threads.for_each([](const ThreadState& thread) {
    for (std::uint32_t i = 0; i < thread.leases_used; ++i) review(thread.leases[i]);
  });
  for (const auto& [key, entry] : immortal<Spilled>()) review(*entry);
}

}  // namespace tenure::detail
