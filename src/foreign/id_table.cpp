#include "foreign/id_table.hpp"

#include "tracker/objects.hpp"
#include "tracker/stacks.hpp"

namespace tenure::detail {

constinit thread_local bool Outermost::inside = false;

IdTable::IdTable(Text name) : core_{{}, {}, 0, Name(name)} {
  start_runtime_needed_by_TENURE_DEBUG();
  name_ = shards_[own_shard(this_thread())].load()->pool->name();
}

IdTable::~IdTable() {
  clear(Site::unknown(), [](std::uint64_t /*id*/, const Entry& /*entry*/) {});
  for (Shard* shard : shards_) {
    if (shard != nullptr) shard->observer.leave();
    delete shard;
  }
}

std::uint8_t IdTable::own_shard(const ThreadState& thread) {
  const auto number =
      static_cast<std::uint8_t>(static_cast<unsigned>(std::countr_zero(thread.bit)) % kShards);
  if (shards_[number].load(std::memory_order_acquire) != nullptr) [[likely]] {
    return number;
  }
  const TrackerLock lock;
  if (shards_[number] == nullptr) {
    auto* shard = new Shard();
    shard->pool = &shard->observer.record(core_);
    open_ledger(*shard->pool, core_, 0);
    shard->pool->ledger->foreign = true;
    shards_[number] = shard;
  }
  return number;
}

void IdTable::for_each_pool(absl::FunctionRef<void(PoolRecord&)> visit) const {
  for (const Shard* shard : shards_) {
    if (shard != nullptr) visit(*shard->pool);
  }
}

void IdTable::add(std::uint64_t id, Entry entry, const Site& site, const void* frame) {
  ThreadState& thread = this_thread();
  Stripe& stripe = stripe_of(id);
  entry.shard = own_shard(thread);
  Shard& shard = *shards_[entry.shard].load(std::memory_order_relaxed);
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
    // Most of a stack's objects are of one size, and so need no note each.
    if (stack.occasions == 0) stack.bytes = entry.bytes;
    record_birth(slots, entry.slot, stack, join_scope(thread));
    if (entry.bytes != stack.bytes) shard.observer.describe(entry.slot, "", entry.bytes);
    shard.live = shard.live + 1;
  }
  const std::lock_guard lock(stripe.lock);
  const auto [known, is_new] = stripe.entries.try_emplace(~id, entry);
  if (is_new) return;
  kill(id, std::exchange(known->second, entry), site);
  count_unknown();
}

void IdTable::kill(std::uint64_t id, const Entry& entry, const Site& site) {
  ThreadState& thread = this_thread();
  const SiteId where = site_id(thread, site);
  Shard& shard = *shards_[entry.shard].load(std::memory_order_relaxed);
  const std::lock_guard lock(shard.lock);
  record_death(thread, shard.pool->object(entry.slot), where);
  shard.live = shard.live - 1;
  auto& oldest = shard.recent[shard.deaths % kRecent];
  if (shard.deaths++ >= kRecent) shard.spare.push_back(oldest.second);
  oldest = {~id, entry.slot};
  // The next creation will write there.
  if (!shard.spare.empty()) __builtin_prefetch(&shard.pool->object(shard.spare.back()), 1);
}

std::optional<IdTable::Entry> IdTable::remove(std::uint64_t id, const Site& site) {
  Stripe& stripe = stripe_of(id);
  std::unique_lock lock(stripe.lock);
  const auto found = stripe.entries.find(~id);
  if (found == stripe.entries.end()) return std::nullopt;
  const Entry entry = found->second;
  stripe.entries.erase(found);
  lock.unlock();
  kill(id, entry, site);
  return entry;
}

void IdTable::clear(const Site& site, absl::FunctionRef<void(std::uint64_t, const Entry&)> visit) {
  for (Stripe& stripe : stripes_) {
    const std::lock_guard lock(stripe.lock);
    for (const auto& [key, entry] : stripe.entries) {
      kill(~key, entry, site);
      visit(~key, entry);
    }
    stripe.entries.clear();
  }
}

void IdTable::count_unknown() {
  ++unknown_;
  ++shards_[own_shard(this_thread())].load()->pool->ledger->unknown;
}

std::uint64_t IdTable::live() const {
  std::uint64_t sum = 0;
  for (const Shard* shard : shards_) sum += shard != nullptr ? shard->live.get() : 0;
  return sum;
}

const ObjectRecord* IdTable::recently_removed(std::uint64_t id) const {
  const ObjectRecord* latest = nullptr;
  for (const Shard* shard : shards_) {
    for (std::uint64_t back = 1;
         shard != nullptr && back <= std::min<std::uint64_t>(shard->deaths, kRecent); ++back) {
      const auto [key, slot] = shard->recent[(shard->deaths - back) % kRecent];
      if (key != ~id) continue;
      const ObjectRecord& object = shard->pool->object(slot);
      if (latest == nullptr || object.last_event > latest->last_event) latest = &object;
    }
  }
  return latest;
}

void IdTable::for_each_unlocked(absl::FunctionRef<void(std::uint64_t, const Entry&)> visit) const {
  for (const Stripe& stripe : stripes_) {
    for (const auto& [key, entry] : stripe.entries) visit(~key, entry);
  }
}

}  // namespace tenure::detail
