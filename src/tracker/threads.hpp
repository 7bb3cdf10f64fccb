// What the tracker keeps for each thread. A finished thread's state goes to the next new one, along
// with any lease that is still open in it.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>

#include "tenure/detail/tracking_observer.hpp"
#include "tracker/call_stack.hpp"
#include "tracker/memo.hpp"
#include "tracker/records.hpp"

namespace tenure::detail {

// A Site that other threads may read. Copying it field by field also spares the hot paths a wide
// load of narrow stores, which has to wait for every cache miss before it.
class SharedSite {
 public:
  void set(const Site& site) {
    file_ = site.file();
    function_ = site.function();
    line_ = site.line();
  }
  Site get() const { return Site::current(file_, line_, function_); }

 private:
  Relaxed<const char*> file_ = "";
  Relaxed<const char*> function_ = "";
  Relaxed<unsigned> line_;
};

struct LeaseEntry : OpenLease {
  PoolRecord* owner() const { return atomically(pool).load(std::memory_order_acquire); }

  Call call = Call::lease;
  bool spilled = false;       // its thread's table was full
  Relaxed<Slot> slot;         // for each(): the one that it has reached
  Place first = 0, last = 0;  // the places that it holds open, under ASan
  Relaxed<Tick> opened;
  SharedSite site;
};

#if defined(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
constexpr std::size_t kLeasesInTable = 2;  // so that the rest of them are common
#else
constexpr std::size_t kLeasesInTable = 32;
#endif

struct HolderCache;

struct ThreadState {
  std::array<LeaseEntry, kLeasesInTable> leases;
  Relaxed<std::uint32_t> leases_used;  // the entries from here on are free
  std::uint64_t bit = 0;               // stands for this thread, and every 64th after it
  Relaxed<ScopeId> entered;
  // For each scope, the objects and guards that joined it on this thread less those that left it.
  StableArray<Relaxed<std::uint32_t>> scope_members;
  CallStack stack;
  Memo<SiteId, 256> known_sites;
  Memo<StackRecord*, 4096> known_stacks;
  HolderCache* holders = nullptr;  // from its first counted reference on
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
