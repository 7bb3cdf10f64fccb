// Gives foreign ids the records of pooled objects, from any thread.
//
// A directory finds an id's slot, under one of many locks. Slots are in shards, each with the
// records of a pool, and a thread creates in its own: so two threads seldom share a cache line.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "tracker/pools.hpp"
#include "tracker/story.hpp"

namespace tenure::detail {

// Spans a call into an IdTable. A program may track its operator new, which the runtime uses too;
// such calls must be left out.
class Outermost {
 public:
  Outermost() : outermost_(!inside && !TrackerLock::is_held()) { inside |= outermost_; }
  Outermost(const Outermost&) = delete;
  Outermost& operator=(const Outermost&) = delete;
  ~Outermost() { inside &= !outermost_; }

  explicit operator bool() const { return outermost_; }

 private:
  static constinit thread_local bool inside __attribute__((tls_model("initial-exec")));
  sanitizers::Unseen unseen_;
  bool outermost_;
};

class IdTable {
 public:
  struct Entry {
    std::uint64_t bytes = 0;
    Slot slot = 0;
    std::uint8_t shard = 0;
    std::uint8_t alignment_log = 0;  // these two are for blocks of memory
    std::uint16_t front_granules = 0;
  };
  struct Object {
    PoolRecord& pool;
    const Observer& observer;
    Entry& entry;
  };

  explicit IdTable(Text name);
  IdTable(const IdTable&) = delete;
  IdTable& operator=(const IdTable&) = delete;
  ~IdTable();

  const char* name() const { return name_; }
  PoolRecord& pool_of(const Entry& entry) const { return *shards_[entry.shard].load()->pool; }
  void for_each_pool(absl::FunctionRef<void(PoolRecord&)> visit) const;

  // `frame` is that of the runtime's outermost function.
  void add(std::uint64_t id, Entry entry, const Site& site, const void* frame);
  std::optional<Entry> remove(std::uint64_t id, const Site& site);
  void clear(const Site& site, absl::FunctionRef<void(std::uint64_t id, const Entry&)> visit);

  // Calls `visit` with the id's object, under locks. Returns whether the id is live.
  template <class Visit>
  bool find(std::uint64_t id, Visit visit) {
    Stripe& stripe = stripe_of(id);
    const std::lock_guard stripe_lock(stripe.lock);
    const auto found = stripe.entries.find(~id);
    if (found == stripe.entries.end()) return false;
    Shard& shard = *shards_[found->second.shard].load(std::memory_order_relaxed);
    const std::lock_guard shard_lock(shard.lock);
    visit(Object{*shard.pool, shard.observer, found->second});
    return true;
  }

  void count_unknown();
  std::uint64_t unknown() const { return unknown_; }
  std::uint64_t live() const;

  // For reports, which take none of the table's locks.
  const ObjectRecord* recently_removed(std::uint64_t id) const;
  void for_each_unlocked(absl::FunctionRef<void(std::uint64_t id, const Entry&)> visit) const;

 private:
  static constexpr std::size_t kStripeBits = 6;
  static constexpr std::size_t kShards = 8;
  static constexpr std::size_t kRecent = 512;

  struct Hash {
    std::size_t operator()(std::uint64_t key) const { return scramble(key); }
  };
  // Ids are stored inverted: an address in here would hide its block from LeakSanitizer.
  struct alignas(64) Stripe {
    SpinLock lock;
    absl::flat_hash_map<std::uint64_t, Entry, Hash> entries;
  };
  struct alignas(64) Shard {
    SpinLock lock;
    Observer observer = Observer::of<IdTable>();
    PoolRecord* pool = nullptr;
    Slot used = 0;
    Relaxed<std::uint64_t> live;
    std::vector<Slot> spare;
    // The slots of the latest deaths wait in this ring, with their ids, before they are used again.
    std::uint64_t deaths = 0;
    std::array<std::pair<std::uint64_t, Slot>, kRecent> recent;
  };

  Stripe& stripe_of(std::uint64_t id) { return stripes_[scramble(~id) >> (64 - kStripeBits)]; }
  std::uint8_t own_shard(const ThreadState& thread);
  void kill(std::uint64_t id, const Entry& entry, const Site& site);

  std::array<Stripe, 1 << kStripeBits> stripes_;
  std::array<std::atomic<Shard*>, kShards> shards_{};
  PoolCore core_;
  const char* name_;
  std::atomic<std::uint64_t> unknown_ = 0;
};

}  // namespace tenure::detail
