#include "tracker/threads.hpp"

#include <vector>

namespace tenure::detail {

constinit Table<ThreadState> threads;
constinit thread_local ThreadState* thread_state = nullptr;

namespace {

constexpr std::size_t kSignalStackBytes = 256 << 10;

struct IdleThreads : std::vector<ThreadState*> {};

constinit thread_local bool ending = false;

// exit() destroys the calling thread's thread_local objects before any global.
struct EndWatch {
  ~EndWatch() { ending = true; }
};

void release_thread(void* argument) {
  const TrackerLock lock;
  auto* state = static_cast<ThreadState*>(argument);
  os::take_back_signal_stack({state->signal_stack.get(), kSignalStackBytes});
  state->entered = 0;
  immortal<IdleThreads>().push_back(state);
  thread_state = nullptr;
}

}  // namespace

ThreadState& adopt_thread() {
  // Ahead of our lock, as this takes the loader's.
  if (!ending) thread_local const EndWatch watch;
  const TrackerLock lock;
  auto& idle = immortal<IdleThreads>();
  if (idle.empty()) {
    threads.add([&](ThreadState& state) {
      state.bit = std::uint64_t{1} << threads.size() % 64;
      state.signal_stack = std::make_unique_for_overwrite<char[]>(kSignalStackBytes);
      idle.push_back(&state);
    });
  }
  ThreadState& state = *idle.back();
  idle.pop_back();
  state.stack = CallStack(os::chained_stack());
  os::lend_signal_stack({state.signal_stack.get(), kSignalStackBytes});
  os::at_thread_exit(release_thread, &state);
  thread_state = &state;
  return state;
}

bool thread_is_ending() { return ending || os::is_in_disorderly_exit(); }

}  // namespace tenure::detail
