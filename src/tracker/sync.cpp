#include "tracker/sync.hpp"

#include <memory>
#include <mutex>
#include <type_traits>

namespace tenure::detail {
namespace {

constinit std::recursive_mutex mutex;
static_assert(std::is_trivially_destructible_v<std::recursive_mutex>, "it is used after main()");

}  // namespace

TrackerLock::TrackerLock() { mutex.lock(); }
TrackerLock::~TrackerLock() { mutex.unlock(); }

void TrackerLock::before_fork() {
  const sanitizers::Unseen unseen;
  mutex.lock();
}

void TrackerLock::after_fork_in_parent() {
  const sanitizers::Unseen unseen;
  mutex.unlock();
}

// The mutex knows its owner by a thread id that the child does not have.
void TrackerLock::after_fork_in_child() { std::construct_at(&mutex); }

}  // namespace tenure::detail
