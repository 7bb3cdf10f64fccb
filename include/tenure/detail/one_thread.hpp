// An atomic read-modify-write costs as much as all the rest of an object's life in a SharedPool.
// Like malloc and shared_ptr, it does without them until the program starts its second thread.
#pragma once

#include <atomic>

#include "tenure/detail/compiler.hpp"

#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#define TENURE_ONE_THREAD (::__libc_single_threaded != 0)
#else
#define TENURE_ONE_THREAD false
#endif

namespace tenure::detail {

// Replaces what was just loaded into `seen`, or fails and loads it again.
template <class T>
TENURE_INLINE bool try_replace(std::atomic<T>& value, T& seen, T desired) {
  if (!TENURE_ONE_THREAD)
    return value.compare_exchange_weak(seen, desired, std::memory_order_acq_rel);
  value.store(desired, std::memory_order_relaxed);
  return true;
}

template <class T>
TENURE_INLINE void add_relaxed(std::atomic<T>& value, T amount) {
  if (TENURE_ONE_THREAD) {
    value.store(value.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
  } else {
    value.fetch_add(amount, std::memory_order_relaxed);
  }
}

}  // namespace tenure::detail
