// What is particular to ConcurrentPool. tests/sanitizers runs it under ThreadSanitizer.
#include "tenure/concurrent_pool.hpp"

#include <atomic>
#include <set>
#include <thread>

#include "fixture.hpp"

namespace tenure::test {
namespace {

constexpr std::size_t kThreads = 20;  // more than it has lanes

void on_threads(const std::function<void(std::size_t)>& work) {
  std::vector<std::jthread> threads(kThreads);
  for (std::size_t i = 0; i < kThreads; ++i) threads[i] = std::jthread(work, i);
}

TEST(Concurrent, AConstructorMayClearItsPool) {
  ConcurrentPool<Actor> pool{"jobs", 4};
  const auto first = pool.create();
  const auto second = pool.create(Script{1, {}, [&] { pool.clear(); }});
  EXPECT_FALSE(pool.contains(first));
  EXPECT_EQ(pool.lease(second)->number, 1);
}

TEST(Concurrent, ThreadsFillItToTheLastSlotOrToItsMaxSize) {
  for (const std::size_t limit : {1000U, 777U}) {
    ConcurrentPool<std::size_t> pool{"jobs", 1000, {.max_size = limit}};
    std::vector<Handle<std::size_t>> made[kThreads];
    on_threads([&](std::size_t id) {
      while (const auto handle = pool.try_create(id)) {
        made[id].push_back(handle);
        std::this_thread::yield();
      }
    });
    std::set<Handle<std::size_t>> all;
    for (std::size_t id = 0; id < kThreads; ++id) {
      for (const auto handle : made[id]) {
        EXPECT_TRUE(all.insert(handle).second && *pool.get(handle) == id);
      }
    }
    EXPECT_EQ(all.size(), limit);
    EXPECT_EQ(pool.size(), limit);
  }
}

TEST(Concurrent, DestructorsRunOnlyInFlushAndOnItsThread) {
  std::vector<std::thread::id> places;
  ConcurrentPool<Actor> pool{"jobs", 1000};
  const Script script{0, [&] { places.push_back(std::this_thread::get_id()); }};
  on_threads([&](std::size_t id) { pool.destroy_later(pool.create(script), id); });
  EXPECT_THAT(places, IsEmpty());
  EXPECT_EQ(pool.stats().waiting, kThreads);
  EXPECT_EQ(pool.flush(4), 5U);
  EXPECT_EQ(pool.flush(), kThreads - 5);
  EXPECT_EQ(places, std::vector(kThreads, std::this_thread::get_id()));
}

TEST(Concurrent, OfThreadsThatDestroyOneObjectOneSucceeds) {
  ConcurrentPool<int> pool{"jobs", 1000};
  while (pool.try_create()) continue;
  const auto handles = pool.handles();
  std::atomic<int> successes = 0;
  // The others are told of a double-destroy, with debug on.
  const ViolationHandler previous =
      set_violation_handler({[](const Violation&, void*) { fail(); }});
  on_threads([&](std::size_t /*id*/) {
    for (const auto handle : handles) try {
        if (pool.contains(handle) && pool.destroy_later(handle)) ++successes;
      } catch (const std::runtime_error&) {
        continue;
      }
  });
  set_violation_handler(previous);
  EXPECT_EQ(successes, 1000);
  EXPECT_EQ(pool.flush(), 1000U);
}

TEST(Concurrent, AViolationHandlerMayAskForItsSize) {
  if (!kDebug) GTEST_SKIP();
  ConcurrentPool<int> pool{"jobs", 2};
  const auto dead = pool.create();
  pool.create();
  pool.destroy_later(dead);
  const auto throw_size = [](const Violation&, void* asked) {
    throw static_cast<ConcurrentPool<int>*>(asked)->size();
  };
  const ViolationHandler previous = set_violation_handler({throw_size, &pool});
  EXPECT_THROW(pool.destroy_later(dead), std::size_t);
  EXPECT_THROW(pool.create(), std::size_t);
  set_violation_handler(previous);
}

TEST(Concurrent, AnObjectUnderConstructionIsUnseenAndHoldsUpNoThread) {
  ConcurrentPool<Actor> pool{"jobs", 1000};
  const Action meanwhile = [&] {
    on_threads([&](std::size_t /*id*/) {
      pool.create(Script{1});
      for (auto [handle, actor] : pool.each()) EXPECT_EQ(actor.number, 1);
    });
  };
  pool.create(Script{0, {}, meanwhile});
  EXPECT_EQ(pool.size(), kThreads + 1);
}

TEST(Concurrent, AnotherThreadsEachAtTheFlushIsAViolation) {
  ConcurrentPool<int> pool{"jobs", 4};
  const auto handle = pool.create(7);
  std::thread([&] {
    for (auto [visited, number] : pool.each()) {
      std::thread([&] {
        pool.destroy_later(handle);
        expect_violation("destroy-under-lease", [&] { pool.flush(); });
      }).join();
      EXPECT_EQ(number, 7);
    }
  }).join();
  EXPECT_EQ(pool.flush(), 1U);
}

TEST(Concurrent, ALeaseOnAnotherThreadAtTheFlushIsAViolation) {
  ConcurrentPool<int> pool{"jobs", 4};
  const auto handle = pool.create(7);
  Lease<int> lease;
  std::thread([&] { lease = pool.lease(handle); }).join();
  pool.destroy_later(handle);
  expect_violation("destroy-under-lease", [&] { pool.flush(); });
  EXPECT_EQ(*lease, 7);
  lease.reset();
  EXPECT_EQ(pool.flush(), 1U);
}

}  // namespace
}  // namespace tenure::test
