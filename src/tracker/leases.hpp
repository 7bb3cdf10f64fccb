// Finding the open leases. They live in per-thread tables, so that opening one costs no atomic
// count.
#pragma once

#include <absl/functional/function_ref.h>

#include <bit>

#include "tracker/pools.hpp"
#include "tracker/threads.hpp"

namespace tenure::detail {

using LeaseTest = absl::FunctionRef<bool(const LeaseEntry&)>;

TENURE_COLD bool find_spilled_lease(const PoolRecord& pool, Slot slot, LeaseTest test);

// An each() may destroy the object that it is on. But another thread must not flush it meanwhile.
inline bool holds(const PoolRecord& pool, const ThreadState& thread, const LeaseEntry& entry,
                  Slot slot) {
  if (entry.slot != slot) return false;
  return !holds_array(entry.call) ||
         (pool.threaded && &thread != thread_state && pool.object(slot).has(capture::kWaiting));
}

// Whether `test` accepts one of a pool's open leases. With kNoSlot it is offered all of them, and
// every each() and span; otherwise only the leases of that slot's object.
template <class Test>
bool find_lease(const PoolRecord& pool, Slot slot, Test test) {
  for (std::uint64_t bits = pool.leasers.load(std::memory_order_relaxed); bits != 0;
       bits &= bits - 1) {
    for (auto id = static_cast<unsigned>(std::countr_zero(bits)); id < threads.size(); id += 64) {
      const ThreadState& thread = threads[id];
      for (std::uint32_t i = 0, used = thread.leases_used; i < used; ++i) {
        const LeaseEntry& entry = thread.leases[i];
        if (entry.owner() != &pool) continue;
        if ((slot == kNoSlot || holds(pool, thread, entry, slot)) && test(entry)) return true;
      }
    }
  }
  return pool.spilled_leases != 0 && find_spilled_lease(pool, slot, test);
}

// These two are for the thread that is changing the pool.

bool is_leased(PoolRecord& pool, Slot slot);

// A quicker test, which looks into no other thread's table.
inline bool may_be_leased(const PoolRecord& pool, ThreadState& thread) {
  const std::uint64_t leasers = pool.leasers.load(std::memory_order_relaxed);
  if (leasers == 0) return false;
  if (leasers != thread.bit || threads.size() > 64 || pool.spilled_leases != 0) return true;
  for (std::uint32_t i = thread.leases_used; i-- != 0;) {
    const PoolRecord* owner = thread.leases[i].owner();
    if (owner == &pool) return true;
    if (owner == nullptr && i + 1 == thread.leases_used) thread.leases_used = i;
  }
  return false;
}

// Under AddressSanitizer, closes the place of a packed pool's each(), whose object is about to go.
void leave_place(const LeaseEntry& each);

// In a child of fork(), whose other threads will never end their leases.
void abandon_other_threads();

// Ends the leases on a pool that this thread opened and, having called exit(), will never end.
void abandon_leases(const PoolRecord& pool, ThreadState& thread);

// Notes the leases that have stayed open, and counts each as a use. Needs the tracker's lock.
void review_leases();

}  // namespace tenure::detail
