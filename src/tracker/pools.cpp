// Containers joining and leaving the tracker.
#include "tracker/pools.hpp"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <deque>
#include <tuple>

namespace tenure::detail {

constinit Table<PoolRecord> pools;

namespace {

constexpr std::size_t kDeadPoolsKept = 64;
constexpr std::size_t kPrivateLedgers = 16;  // for each name
constexpr std::size_t kMostNames = 1 << 14;
constexpr std::size_t kLongestName = 1024;

struct Registry {
  std::deque<PoolRecord*> dead;  // the oldest first
  std::deque<Issuer> dead_issuers;
  absl::flat_hash_map<std::string, const char*> names;
  absl::flat_hash_map<std::tuple<const char*, std::size_t, bool>, std::vector<Ledger*>> ledgers;
};

const char* intern_name(const Name& name) {
  auto& names = immortal<Registry>().names;
  const std::string text(name.data(), std::min(name.size(), kLongestName));
  if (const auto known = names.find(text); known != names.end()) return known->second;
  return names.size() < kMostNames ? names[text] = intern(text) : "(further pools)";
}

// A dead pool's records are left for as long as they can be, as they show a tidy exit.
PoolRecord& spare_record(const char* name) {
  auto& dead = immortal<Registry>().dead;
  const auto spare = dead.size() >= kDeadPoolsKept
                         ? dead.begin()
                         : std::ranges::find(dead, name, &PoolRecord::name);
  if (spare == dead.end()) {
    SlotRecords& slots = records.slots[records.slots.add([](SlotRecords&) {})];
    return pools[pools.add([&](PoolRecord& pool) { pool.slots = &slots; })];
  }
  PoolRecord& pool = **spare;
  dead.erase(spare);
  return pool;
}

}  // namespace

PoolRecord& Observer::record(const PoolCore& core) const {
  // Several readers of a new pool may get here at once.
  const std::atomic_ref shared = atomically(record_);
  if (PoolRecord* pool = shared.load(std::memory_order_acquire)) return *pool;
  start_runtime_needed_by_TENURE_DEBUG();
  const TrackerLock lock;
  if (record_ == nullptr) {
    const char* name = intern_name(core.name);
    PoolRecord& pool = spare_record(name);
    pool.issuer = {};
    pool.issuer.name = name;
    pool.issuer.handle_type = intern(handle_type_);
    pool.leasers = 0;
    pool.threaded = core.threaded;
    shared.store(&pool, std::memory_order_release);
  }
  return *record_;
}

void Observer::leave() noexcept {
  if (record_ == nullptr) return;
  const TrackerLock lock;
  PoolRecord& pool = *std::exchange(record_, nullptr);
  pool.memory.forget();
  if (Ledger* ledger = std::exchange(pool.ledger, nullptr)) ledger->pools = ledger->pools - 1;
  pool.turns = {};  // exit() may have abandoned a change
  pool.swept = {};
  pool.issuer.dead = true;

  auto& registry = immortal<Registry>();
  registry.dead.push_back(&pool);
  registry.dead_issuers.push_back(pool.issuer);
  if (registry.dead_issuers.size() > kDeadPoolsKept) registry.dead_issuers.pop_front();
}

void open_ledger(PoolRecord& pool, const PoolCore& core, std::size_t object_size) {
  const TrackerLock lock;
  auto& family = immortal<Registry>().ledgers[{pool.name(), object_size, core.options.resident}];
  const auto usable = [](const Ledger* ledger) { return ledger->shared || ledger->pools == 0; };
  if (std::ranges::none_of(family, usable)) {
    records.ledgers.add([&](Ledger& ledger) {
      ledger.name = pool.name();
      ledger.id = records.ledgers.size();
      ledger.resident = core.options.resident;
      ledger.shared = family.size() == kPrivateLedgers;
      ledger.object_size = object_size;
      family.push_back(&ledger);
    });
  }
  Ledger& ledger = **std::ranges::find_if(family, usable);
  ledger.pools = ledger.pools + 1;
  pool.ledger = &ledger;
  pool.issuer.generations = core.slots.generations();
  if (ledger.shared) return;
  ledger.since = records.clock.now;
  ledger.created_before = ledger.created;
  ledger.limit = std::min(core.slot_limit, core.options.max_size);
  ledger.limits_slots = core.slot_limit <= core.options.max_size;
  ledger.handles = std::uint64_t{core.slot_limit} * core.slots.generations().count;
}

std::vector<Issuer> possible_issuers(RawHandle handle, const PoolRecord& asked) {
  std::vector<Issuer> found;
  const auto consider = [&](const Issuer& issuer) {
    // With few generations nearly any busy pool would match, unless its handles' type differs.
    const bool comparable =
        issuer.handle_type == asked.issuer.handle_type || issuer.generations.count >= 1U << 24;
    if (comparable && handle.index < issuer.slots &&
        issuer.generations.rank(handle.generation) <= issuer.deepest_rank) {
      found.push_back(issuer);
    }
  };
  pools.for_each([&](const PoolRecord& pool) {
    if (&pool != &asked && !pool.issuer.dead) consider(pool.issuer);
  });
  std::ranges::for_each(immortal<Registry>().dead_issuers, consider);
  std::ranges::stable_sort(
      found, {}, [&](const Issuer& issuer) { return issuer.generations.rank(handle.generation); });
  return found;
}

}  // namespace tenure::detail
