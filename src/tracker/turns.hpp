// Which thread is changing a pool, so that a second one is noticed.
#pragma once

#include <chrono>
#include <thread>

#include "tracker/threads.hpp"

namespace tenure::detail {

// An atomic exchange waits for all the cache misses before it, and would cost more than the rest of
// a change. So a thread that has had the pool to itself for long takes it with a plain store. A
// second thread ends that, and goes unseen only if its first call starts within nanoseconds.
class Turns {
 public:
  // For a thread with no turn running. If this fails, take() has yet to be tried.
  bool take_as_regular(const ThreadState* thread) {
    if (regular_ != thread || atomically(holder_).load(std::memory_order_relaxed) != nullptr) {
      return false;
    }
    atomically(holder_).store(thread, std::memory_order_relaxed);
    return true;
  }

  // Null, or the thread whose turn it is already.
  const ThreadState* take(const ThreadState* thread) {
    if (regular_ != thread) regular_ = nobody();
    const ThreadState* other = nullptr;
    if (!atomically(holder_).compare_exchange_strong(other, thread)) return other;
    streak_ = std::exchange(last_, thread) == thread ? streak_ + 1 : 0;
    if (streak_ >= kRegular && !raced_) regular_ = thread;
    stuck_ = false;
    return nullptr;
  }

  // After a race, keeps the pool whole by waiting for the turn. It gives up, as the other thread
  // may be waiting for this one.
  bool wait_and_take(const ThreadState* thread) {
    raced_ = true;
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(200);
    while (take(thread) != nullptr) {
      if (std::chrono::steady_clock::now() > deadline) stuck_ = true;
      if (stuck_) return false;
      std::this_thread::yield();
    }
    return true;
  }

  // A turn ends with store_null(holder()).
  const ThreadState*& holder() { return holder_; }

  // The call that has the turn.
  Relaxed<Call> call;
  SharedSite site;

 private:
  static constexpr unsigned kRegular = 256;  // turns in a row

  // Not null, which is the state of a thread that the tracker has yet to meet.
  static const ThreadState* nobody() {
    return reinterpret_cast<ThreadState*>(alignof(ThreadState));
  }

  const ThreadState* holder_ = nullptr;
  Relaxed<const ThreadState*> regular_ = nobody();
  const ThreadState* last_ = nullptr;
  unsigned streak_ = 0;
  Relaxed<bool> raced_;
  Relaxed<bool> stuck_;
};

}  // namespace tenure::detail
