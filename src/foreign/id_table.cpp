#include "foreign/id_table.hpp"

#include "tracker/leases.hpp"
#include "tracker/objects.hpp"
#include "tracker/stacks.hpp"

namespace tenure::detail {

constinit thread_local bool Outermost::inside = false;

IdTable::IdTable(Text name, bool resident) : core_{{}, {.resident = resident}, 0, Name(name)} {
  start_runtime_needed_by_TENURE_DEBUG();
  name_ = own_shard(this_thread()).pool->name();
}

IdTable::~IdTable() {
  clear(Site::unknown(), [](std::uint64_t /*id*/, const Entry& /*entry*/) {});
  for_each_shard([](Shard& shard) {
    shard.observer.leave();
    delete &shard;
  });
}

IdTable::Shard& IdTable::add_shard(const ThreadState& thread) {
  const TrackerLock lock;
  std::atomic<Shard*>& place = shards_[number_of(thread)];
  if (place == nullptr) {
    auto* shard = new Shard();
    shard->pool = &shard->observer.record(core_);
    open_ledger(*shard->pool, core_, 0);
    shard->pool->ledger->foreign = true;
    place = shard;
  }
  return *place;
}

void IdTable::for_each_shard(absl::FunctionRef<void(Shard&)> visit) const {
  for (Shard* shard : shards_) {
    if (shard != nullptr) visit(*shard);
  }
}

[[gnu::flatten]] void IdTable::add(std::uint64_t id, Entry entry, const Site& site,
                                   const void* frame) {
  ThreadState& thread = this_thread();
  Stripe& stripe = stripe_of(id);
  prefetch(id);
  entry.shard = number_of(thread) % kShards;
  Shard& shard = own_shard(thread);
  StackRecord& stack = stack_record(thread, *shard.pool->ledger, site, frame);
  {
    const std::lock_guard lock(shard.lock);
    SlotRecords& slots = *shard.pool->slots;
    entry.slot = shard.slots.take(scramble(invert(id)), slots);
    // Most of a stack's objects are of one size, and so need no note each.
    if (stack.occasions == 0) stack.bytes = entry.bytes;
    record_birth(slots, entry.slot, stack, join_scope(thread));
    if (entry.bytes != stack.bytes) shard.observer.describe(entry.slot, "", entry.bytes);
    shard.live = shard.live + 1;
  }
  const std::lock_guard lock(stripe.lock);
  const auto [known, is_new] = stripe.entries.try_emplace(invert(id), entry);
  if (is_new) return;
  kill(id, std::exchange(known->second, entry), site);
  count_unknown();
}

[[gnu::flatten]] StackId IdTable::stack_from(const void* frame) {
  ThreadState& thread = this_thread();
  return stack_record(thread, *own_shard(thread).pool->ledger, Site::unknown(), frame).id;
}

[[gnu::flatten, gnu::noinline]] void IdTable::kill(std::uint64_t id, const Entry& entry,
                                                   const Site& site, StackId stack) {
  ThreadState& thread = this_thread();
  const SiteId where = site_id(thread, site);
  Shard& shard = shard_of(entry);
  const std::lock_guard lock(shard.lock);
  if (stack != 0) {
    if (shard.removals < kRecent) shard.recent.emplace_back();
    shard.recent[shard.removals++ % kRecent] = {
        invert(id), {creation_of(entry), stack}, records.clock.now};
  }
  record_death(thread, shard.pool->object(entry.slot), where);
  shard.live = shard.live - 1;
  // A lease that outlasts its id must not fall on the next owner of the slot.
  if (!find_lease(*shard.pool, entry.slot, [](const LeaseEntry&) { return true; })) {
    shard.slots.give_back(entry.slot);
  }
}

void IdTable::clear(const Site& site, absl::FunctionRef<void(std::uint64_t, const Entry&)> visit) {
  for (Stripe& stripe : stripes_) {
    const std::lock_guard lock(stripe.lock);
    for (const auto& [key, entry] : stripe.entries) {
      visit(invert(key), entry);
      kill(invert(key), entry, site);
    }
    stripe.entries.clear();
  }
}

IdTable::Life IdTable::last_life(std::uint64_t id) const {
  Removal latest{};
  for_each_shard([&](Shard& shard) {
    const std::lock_guard lock(shard.lock);
    for (std::uint64_t i = shard.removals - shard.recent.size(); i < shard.removals; ++i) {
      const Removal& removal = shard.recent[i % kRecent];
      if (removal.key == invert(id) && removal.tick >= latest.tick) latest = removal;
    }
  });
  return latest.life;
}

void IdTable::count_unknown() {
  ++unknown_;
  ++own_shard(this_thread()).pool->ledger->unknown;
}

std::uint64_t IdTable::live() const {
  std::uint64_t sum = 0;
  for_each_shard([&](const Shard& shard) { sum += shard.live; });
  return sum;
}

void IdTable::for_each(bool locking, absl::FunctionRef<void(std::uint64_t, const Entry&)> visit) {
  for (Stripe& stripe : stripes_) {
    std::unique_lock lock(stripe.lock, std::defer_lock);
    if (locking) lock.lock();
    for (const auto& [key, entry] : stripe.entries) visit(invert(key), entry);
  }
}

}  // namespace tenure::detail
