#include "tracker/sync.hpp"

#include "platform/os.hpp"

namespace tenure::detail {
namespace {

// A recursive mutex notes its owner a moment after it is taken. A signal handler that called exit()
// in that moment would wait for its own thread, so here the two are one step.
constinit std::atomic<os::ThreadId> owner = 0;
constinit bool taken_for_fork = false;

// False if this thread has it already.
bool acquire() {
  const os::ThreadId self = os::thread_id();
  for (unsigned tries = 0;; ++tries) {
    os::ThreadId other = 0;
    if (owner.compare_exchange_strong(other, self, std::memory_order_acquire)) return true;
    if (other == self) return false;
    // Windows ends the other threads, whatever they hold, before it runs a library's destructors.
    if (tries >= 100 && os::is_last_thread()) owner = 0;
    tries < 100 ? std::this_thread::yield() : os::sleep_a_millisecond();
  }
}

void release(bool taken) {
  if (taken) owner.store(0, std::memory_order_release);
}

}  // namespace

TrackerLock::TrackerLock() : taken_(acquire()) {}
TrackerLock::~TrackerLock() { release(taken_); }

bool TrackerLock::is_held() {
  const os::ThreadId holder = owner.load(std::memory_order_relaxed);
  return holder != 0 && holder == os::thread_id();
}

void TrackerLock::before_fork() { taken_for_fork = acquire(); }
void TrackerLock::after_fork() { release(taken_for_fork); }

}  // namespace tenure::detail
