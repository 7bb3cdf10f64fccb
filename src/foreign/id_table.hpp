// Gives foreign ids the records of pooled objects, from any thread.
//
// An index finds an id's slot, under one of many locks. Slots are in shards, each with the
// records of a pool, and a thread creates in its own: so two threads seldom share a cache line.
//
// Cache misses are most of the cost. The index has only 8 bytes for an id, so that it stays in the
// cache, and the id itself lies beside its record, so that the two are fetched together.
#pragma once

#include <absl/functional/function_ref.h>

#include <array>
#include <cstdint>
#include <mutex>
#include <vector>

#include "foreign/index.hpp"
#include "tracker/pools.hpp"
#include "tracker/threads.hpp"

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
    std::uint32_t shard : 3 = 0;
    std::uint32_t alignment_log : 5 = 0;  // these two are for blocks of memory
    std::uint32_t front_granules : 24 = 0;
  };
  // The stacks that created an id and removed it.
  struct Life {
    StackId began = 0;
    StackId ended = 0;
  };
  struct Removal {
    std::uint64_t key;
    Life life;
    Tick tick;
  };
  struct Cell {
    std::uint64_t key;
    Entry entry;
  };
  struct alignas(64) Shard {
    SpinLock lock;
    Observer observer = Observer::of<IdTable>();
    PoolRecord* pool = nullptr;
    Relaxed<std::uint64_t> live;
    StableArray<Cell>* cells = nullptr;  // by slot
    Slot used = 0;
    std::vector<Slot> spare;
    std::uint64_t removals = 0;
    std::vector<Removal> recent;  // a ring
  };

  IdTable(Text name, bool resident);
  IdTable(const IdTable&) = delete;
  IdTable& operator=(const IdTable&) = delete;
  ~IdTable();

  // Ids are stored inverted: an address in here would hide its block from LeakSanitizer.
  static std::uint64_t invert(std::uint64_t id_or_key) { return ~id_or_key; }

  const char* name() const { return name_; }
  bool resident() const { return core_.options.resident; }
  Shard& shard_of(const Entry& entry) const { return shard_at(entry.shard); }
  Shard& own_shard(const ThreadState& thread) {
    Shard* shard = shards_[number_of(thread)].load(std::memory_order_acquire);
    return shard != nullptr ? *shard : add_shard(thread);
  }
  void for_each_shard(absl::FunctionRef<void(Shard&)> visit) const;
  StackId creation_of(const Entry& entry) const {
    return shard_of(entry).pool->object(entry.slot).head.get().stack;
  }

  void prefetch(std::uint64_t id) { index_of(id).prefetch(hash_of(id)); }

  // `frame` is that of the runtime's outermost function.
  void add(std::uint64_t id, Entry entry, const Site& site, const void* frame);
  // The stack from `frame` outwards.
  StackId stack_from(const void* frame);

  // Calls `visit` with a live id's entry, under a lock. Returns whether the id was live.
  template <class Visit>
  bool find(std::uint64_t id, Visit visit) {
    Index& index = index_of(id);
    const std::lock_guard lock(index.lock);
    const Index::Item& found = look_up(id);
    if (!found) return false;
    visit(cell_at(found.value).entry);
    return true;
  }

  // The same, and removes the id if `approve` returns true. With a `stack`, it is remembered.
  template <class Approve>
  [[gnu::flatten]] bool remove_if(std::uint64_t id, const Site& site, StackId stack,
                                  Approve approve) {
    Index& index = index_of(id);
    std::unique_lock lock(index.lock);
    const Index::Item& found = look_up(id);
    if (!found) return false;
    const Entry entry = cell_at(found.value).entry;
    if (!approve(entry)) return true;
    index.erase(found);
    lock.unlock();
    kill(id, entry, site, stack);
    return true;
  }
  void clear(const Site& site, absl::FunctionRef<void(std::uint64_t id, const Entry&)> visit);

  // All zero if the id was not removed lately.
  Life last_life(std::uint64_t id) const;

  void count_unknown();
  std::uint64_t unknown() const { return unknown_; }
  std::uint64_t live() const;

  // Without `locking` it is for a program that is dying, and may be inside the table.
  void for_each(bool locking, absl::FunctionRef<void(std::uint64_t id, const Entry&)> visit);

 private:
  static constexpr std::size_t kIndexBits = 6;
  static constexpr std::size_t kShards = 8;
  static constexpr std::size_t kRecent = 4096;

  using Place = std::uint32_t;  // slot * kShards + shard

  Shard& shard_at(Place place) const {
    return *shards_[place % kShards].load(std::memory_order_relaxed);
  }
  Cell& cell_at(Place place) const { return (*shard_at(place).cells)[place / kShards]; }
  static unsigned number_of(const ThreadState& thread) {
    return static_cast<unsigned>(std::countr_zero(thread.bit)) % kShards;
  }
  static std::uint32_t hash_of(std::uint64_t id) {
    return static_cast<std::uint32_t>(scramble(id)) | 1;
  }
  Index& index_of(std::uint64_t id) { return indexes_[scramble(id) >> (64 - kIndexBits)]; }
  // Needs the lock of the id's index.
  Index::Item& look_up(std::uint64_t id) {
    return index_of(id).find(hash_of(id), [&](Place place) {
      const char* record = reinterpret_cast<char*>(&shard_at(place).pool->object(place / kShards));
      __builtin_prefetch(record, 1);
      __builtin_prefetch(record + sizeof(ObjectRecord) - 1, 1);
      return cell_at(place).key == invert(id);
    });
  }
  TENURE_COLD Shard& add_shard(const ThreadState& thread);
  void kill(std::uint64_t id, const Entry& entry, const Site& site, StackId stack = 0) const;

  std::array<Index, 1 << kIndexBits> indexes_;
  std::array<std::atomic<Shard*>, kShards> shards_{};
  PoolCore core_;
  const char* name_;
  std::atomic<std::uint64_t> unknown_ = 0;
};

}  // namespace tenure::detail
