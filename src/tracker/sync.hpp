// How the tracker's data is shared between threads.
#pragma once

#include <atomic>
#include <thread>
#include <utility>

#include "platform/sanitizers.hpp"
#include "tenure/detail/spin_lock.hpp"

namespace tenure::detail {

// A value that any thread may read or overwrite at any time. It orders nothing.
template <class T>
class Relaxed {
 public:
  constexpr Relaxed() = default;
  constexpr Relaxed(T value) : value_(value) {}
  Relaxed(const Relaxed& other) : value_(other.get()) {}
  Relaxed& operator=(const Relaxed& other) {
    *this = other.get();
    return *this;
  }
  Relaxed& operator=(T value) {
    value_.store(value, std::memory_order_relaxed);
    return *this;
  }
  ~Relaxed() = default;

  T get() const { return value_.load(std::memory_order_relaxed); }
  operator T() const { return get(); }

 private:
  std::atomic<T> value_{};
};

// For a variable that the public headers declare, as they cannot afford <atomic>.
template <class T>
std::atomic_ref<T> atomically(const T& variable) {
  return std::atomic_ref(const_cast<T&>(variable));
}

// The tracker's one big lock, for everything off the hot paths. A thread may take it twice.
class TrackerLock {
 public:
  TrackerLock();
  TrackerLock(const TrackerLock&) = delete;
  TrackerLock& operator=(const TrackerLock&) = delete;
  ~TrackerLock();

  static bool is_held();  // by this thread
  static void before_fork();
  static void after_fork();

 private:
  sanitizers::Unseen unseen_;
  bool taken_;
};

// State that is made on first use and never destroyed, since pools may be used after main().
template <class T>
T& immortal() {
  static T* const instance = new T();
  return *instance;
}

}  // namespace tenure::detail
