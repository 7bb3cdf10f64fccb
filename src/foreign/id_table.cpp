#include "foreign/id_table.hpp"

#include <absl/container/node_hash_map.h>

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
    // Like its records, a pool's cells are never freed, and go to the next table that has the pool.
    shard->cells = &immortal<absl::node_hash_map<PoolRecord*, StableArray<Cell>>>()[shard->pool];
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
  prefetch(id);
  entry.shard = number_of(thread) % kShards;
  Shard& shard = own_shard(thread);
  StackRecord& stack = stack_record(thread, *shard.pool->ledger, site, frame);
  {
    const std::lock_guard lock(shard.lock);
    SlotRecords& slots = *shard.pool->slots;
    if (shard.spare.empty()) {
      slots.objects.ensure(entry.slot = shard.used++);
      if (shard.used > slots.size) slots.size = shard.used;
    } else {
      entry.slot = shard.spare.back();
      shard.spare.pop_back();
    }
    shard.cells->ensure(entry.slot) = {invert(id), entry};
    // Most of a stack's objects are of one size, and so need no note each.
    if (stack.occasions == 0) stack.bytes = entry.bytes;
    record_birth(slots, entry.slot, stack, join_scope(thread));
    if (entry.bytes != stack.bytes) shard.observer.describe(entry.slot, "", entry.bytes);
    shard.live = shard.live + 1;
  }
  Index& index = index_of(id);
  const std::lock_guard lock(index.lock);
  const auto place = static_cast<Place>(entry.slot * kShards + entry.shard);
  Index::Item& known = look_up(id);
  if (!known) return index.insert(known, {hash_of(id), place});
  kill(id, Entry(cell_at(std::exchange(known.value, place)).entry), site);
  count_unknown();
}

[[gnu::flatten]] StackId IdTable::stack_from(const void* frame) {
  ThreadState& thread = this_thread();
  return stack_record(thread, *own_shard(thread).pool->ledger, Site::unknown(), frame).id;
}

[[gnu::flatten, gnu::noinline]] void IdTable::kill(std::uint64_t id, const Entry& entry,
                                                   const Site& site, StackId stack) const {
  ThreadState& thread = this_thread();
  const SiteId where = site.line() != 0 ? site_id(thread, site) : SiteId{0};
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
    shard.spare.push_back(entry.slot);
  }
}

void IdTable::clear(const Site& site, absl::FunctionRef<void(std::uint64_t, const Entry&)> visit) {
  for (Index& index : indexes_) {
    const std::lock_guard lock(index.lock);
    index.for_each([&](Place place) {
      const auto [key, entry] = cell_at(place);
      visit(invert(key), entry);
      kill(invert(key), entry, site);
    });
    index.clear();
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
  for (Index& index : indexes_) {
    std::unique_lock lock(index.lock, std::defer_lock);
    if (locking) lock.lock();
    index.for_each([&](Place place) { visit(invert(cell_at(place).key), cell_at(place).entry); });
  }
}

}  // namespace tenure::detail
