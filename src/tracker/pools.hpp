// What the tracker keeps for each container.
#pragma once

#include <atomic>
#include <cstdint>
#include <set>
#include <utility>
#include <vector>

#include "tenure/detail/tracking_observer.hpp"
#include "tracker/records.hpp"
#include "tracker/slot_memory.hpp"
#include "tracker/turns.hpp"

namespace tenure::detail {

// Enough about a pool to tell, even after its death, whether a handle may have come from it.
struct Issuer {
  void note(std::uint32_t generation) {
    const std::uint32_t rank = generations.rank_of_valid(generation);
    if (rank > deepest_rank) deepest_rank = rank;
  }

  const char* name = nullptr;
  const char* handle_type = nullptr;
  Generations generations;
  Relaxed<std::size_t> slots;
  Relaxed<std::uint32_t> deepest_rank;  // of any generation that it has issued
  bool dead = false;
};

// The objects that the running clear() or teardown has killed, in a bit for each slot unless
// destructors reuse it. An object is known by its slot, and by which of that slot's owners it was.
class Swept {
 public:
  void note_death(Slot slot, std::uint32_t owner, bool by_the_sweep) {
    if (slot >= last_.size()) last_.resize(2 * std::size_t{slot} + 1);
    if (last_[slot]) earlier_.emplace(slot, owner - 1);
    last_[slot] = by_the_sweep;
  }
  bool contains(Slot slot, std::uint32_t owner, bool died_last) const {
    return died_last ? slot < last_.size() && last_[slot] : earlier_.contains({slot, owner});
  }

 private:
  std::vector<bool> last_;
  std::set<std::pair<Slot, std::uint32_t>> earlier_;
};

struct PoolRecord {
  const char* name() const { return issuer.name; }
  ObjectRecord& object(Slot slot) const { return slots->objects[slot]; }
  // Of a slot's owner, which may be waiting for a flush or in its destructor.
  StackId creation_of(Slot slot) const { return object(slot).head.get().stack; }

  SlotRecords* slots = nullptr;
  Ledger* ledger = nullptr;  // from its first storage on
  Issuer issuer;

  std::atomic<std::uint64_t> leasers;  // ThreadState::bit of each thread that may hold a lease
  Relaxed<std::size_t> spilled_leases;
  bool threaded = false;

  Turns turns;
  const Change* change = nullptr;  // the innermost, while a thread has its turn
  Swept swept;

  SlotMemory memory;
};

extern constinit Table<PoolRecord> pools;

void open_ledger(PoolRecord& pool, const PoolCore& core, std::size_t object_size);

// The other pools that may have issued a handle, the likeliest first. Needs the tracker's lock.
std::vector<Issuer> possible_issuers(RawHandle handle, const PoolRecord& asked);

}  // namespace tenure::detail
