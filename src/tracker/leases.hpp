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

// Whether `test` accepts one of a pool's open leases. With kNoSlot it is offered all of them, and
// every each(); otherwise only the leases of that slot's object.
template <class Test>
bool find_lease(const PoolRecord& pool, Slot slot, Test test) {
  for (std::uint64_t bits = pool.leasers.load(std::memory_order_relaxed); bits != 0;
       bits &= bits - 1) {
    for (auto id = static_cast<unsigned>(std::countr_zero(bits)); id < threads.size(); id += 64) {
      const ThreadState& thread = threads[id];
      for (std::uint32_t i = 0, used = thread.leases_used; i < used; ++i) {
        const LeaseEntry& entry = thread.leases[i];
        if (entry.pool.load(std::memory_order_acquire) != &pool) continue;
        const bool wanted = slot == kNoSlot || (entry.slot == slot && entry.call != Call::each);
        if (wanted && test(entry)) return true;
      }
    }
  }
  return pool.spilled_leases != 0 && find_spilled_lease(pool, slot, test);
}

inline bool is_leased(const PoolRecord& pool, Slot slot) {
  return find_lease(pool, slot, [](const LeaseEntry&) { return true; });
}

// Ends the leases on a pool that this thread opened and, having called exit(), will never end.
void abandon_leases(const PoolRecord& pool, ThreadState& thread);

// Notes the leases that have stayed open, and counts each as a use. Needs the tracker's lock.
void review_leases();

}  // namespace tenure::detail
