// What the tracker keeps for each thread. A finished thread's state goes to the next new one, along
// with any lease that is still open in it.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>

#include "platform/os.hpp"
#include "tenure/detail/tracking_observer.hpp"
#include "tracker/records.hpp"

namespace tenure::detail {

struct LeaseEntry {
  std::atomic<PoolRecord*> pool;  // null when the entry is free
  Relaxed<Slot> slot;             // for each(): the one that it has reached, under ASan
  Relaxed<Tick> opened;
  Call call = Call::lease;
  bool spilled = false;  // its thread's table was full
  Site site = Site::unknown();
};

struct ThreadState {
  // The keys are hashes already.
  struct Identity {
    std::size_t operator()(std::uint64_t key) const { return static_cast<std::size_t>(key); }
  };

  std::array<LeaseEntry, 32> leases;
  Relaxed<std::uint32_t> leases_used;  // the entries from here on are free
  std::uint64_t bit = 0;               // stands for this thread, and every 64th after it
  Relaxed<ScopeId> entered;
  os::Range stack;
  absl::flat_hash_map<std::uint64_t, StackRecord*, Identity> known_stacks;
  absl::flat_hash_map<std::uint64_t, SiteId, Identity> known_sites;
  std::unique_ptr<char[]> signal_stack;
};

extern constinit Table<ThreadState> threads;
extern constinit thread_local ThreadState* thread_state __attribute__((tls_model("initial-exec")));

TENURE_COLD ThreadState& adopt_thread();

inline ThreadState& this_thread() {
  ThreadState* state = thread_state;
  return state != nullptr ? *state : adopt_thread();
}

// Whether this thread has returned, or has called exit().
bool thread_is_ending();

}  // namespace tenure::detail
