#pragma once

#include <atomic>
#include <thread>

#include "tenure/detail/compiler.hpp"

namespace tenure::detail {

// For a few instructions' work. All zero is unlocked.
class SpinLock {
 public:
  TENURE_INLINE bool try_lock() { return !held_.exchange(true, std::memory_order_acquire); }
  TENURE_INLINE void lock() {
    while (!try_lock()) std::this_thread::yield();
  }
  TENURE_INLINE void unlock() { held_.store(false, std::memory_order_release); }
  bool is_locked() const { return held_.load(std::memory_order_acquire); }

 private:
  std::atomic<bool> held_ = false;
};

}  // namespace tenure::detail
