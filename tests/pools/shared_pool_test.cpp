// What is particular to SharedPool and Ref.
#include "tenure/shared_pool.hpp"

#include <malloc.h>

#include <thread>

#include "fixture.hpp"

namespace tenure::test {
namespace {

using namespace std::chrono_literals;

struct Link {
  Ref<Link> next;
};

static_assert(TENURE_TRACKING || sizeof(Ref<int>) <= 16);
static_assert(std::is_nothrow_move_constructible_v<Ref<int>>);

void backwards(std::size_t count, const std::function<void(std::size_t)>& job) {
  std::thread([&] {
    while (count != 0) job(--count);
  }).join();
}

class Shared : public testing::Test {
 protected:
  Ref<Actor> mortal(int number) {
    return pool.create(Script{number, [this, number] { deaths.push_back(number); }});
  }
  void litter(int count) {
    for (int i = 0; i < count; ++i) mortal(i);
  }

  std::vector<int> deaths;
  SharedPool<Actor> pool{"actors"};
};

TEST_F(Shared, AnObjectOutlivesItsLastRefUntilTheCollection) {
  Ref<Actor> first = mortal(7);
  const Handle<Actor> weak = first.handle();
  Ref<Actor> second = first;
  first.reset();
  EXPECT_FALSE(first || first.handle() || pool.pending(weak));
  EXPECT_EQ(pool.collect(), 0U);

  second = nullptr;
  EXPECT_TRUE(pool.pending(weak));
  EXPECT_EQ(pool.lease(weak)->number, 7);
  EXPECT_EQ(pool.stats().pending, 1U);
  EXPECT_THAT(deaths, IsEmpty());

  EXPECT_EQ(pool.collect(), 1U);
  EXPECT_THAT(deaths, ElementsAre(7));
  EXPECT_FALSE(pool.lock(weak) || pool.pending(weak) || pool.lock({}) || pool.pending({}));
  const SharedPoolStats stats = pool.stats();
  EXPECT_EQ(std::tuple(stats.live, stats.pending, stats.last_collected, stats.collections),
            std::tuple(0U, 0U, 1U, 2U));
}

TEST_F(Shared, RefsCopyMoveAndCompare) {
  Ref<Actor> ref = mortal(1);
  const Ref<Actor>& same = ref;
  ref = same;
  Ref<Actor> other = mortal(2);
  EXPECT_TRUE(ref != other && ref != nullptr && Ref<Actor>() == nullptr);
  EXPECT_TRUE(ref == pool.lock(ref.handle()));
  std::swap(ref, other);
  EXPECT_EQ(ref->number + (*ref).number + ref.get()->number + ref.try_lease()->number, 8);
  ref = std::move(other);
  pool.collect();
  EXPECT_THAT(deaths, ElementsAre(2));
}

TEST_F(Shared, ARevivedObjectSurvivesTheCollection) {
  const Handle<Actor> weak = mortal(7).handle();
  pool.lock(weak);
  Ref<Actor> revived = pool.lock(weak);
  EXPECT_FALSE(pool.pending(weak));
  EXPECT_EQ(pool.stats().pending, 0U);
  EXPECT_EQ(pool.collect(), 0U);
  revived.reset();
  EXPECT_EQ(pool.collect(), 1U);
  EXPECT_THAT(deaths, ElementsAre(7));
}

TEST_F(Shared, SoDoesOneRevivedInOrBetweenTheStepsOfACollection) {
  std::vector<Handle<Actor>> weak;
  std::vector<Ref<Actor>> revived;
  pool.create(Script{0, [&] { revived.push_back(pool.lock(weak[0])); }});
  weak = {mortal(1).handle(), mortal(2).handle(), mortal(3).handle()};
  EXPECT_EQ(pool.collect({.max_objects = 1}), 1U);
  revived.push_back(pool.lock(weak[1]));
  EXPECT_EQ(pool.collect(), 1U);
  EXPECT_THAT(deaths, ElementsAre(3));
  EXPECT_EQ(revived[0]->number + revived[1]->number, 3);
}

TEST_F(Shared, DestroyEmptiesTheRefsWhichThenHoldNoOtherObject) {
  Ref<Actor> ref = mortal(7);
  EXPECT_TRUE(pool.destroy(ref.handle()));
  EXPECT_THAT(deaths, ElementsAre(7));
  Ref<Actor> copy = ref;
  EXPECT_FALSE(copy || copy.handle() || copy.get() || copy.try_lease());
  expect_stop("stale-handle", "actors", [&] { ref->number = 0; });
  expect_stop("null-handle", "unknown", [&] { *Ref<Actor>(); });

  const std::vector kept{mortal(1), mortal(2)};
  ref.reset();
  copy.reset();
  EXPECT_EQ(pool.collect(), 0U);
  EXPECT_EQ(mortal(3).handle().index(), 0U);
}

TEST_F(Shared, AnObjectThatWaitsForAFlushIsNotCollectedToo) {
  pool.destroy_later(mortal(1).handle());
  const Ref<Actor> held = mortal(2);
  pool.destroy_later(held.handle());
  EXPECT_FALSE(held);
  EXPECT_EQ(pool.stats().pending + pool.collect(), 0U);
  EXPECT_EQ(pool.flush(), 2U);
  EXPECT_THAT(deaths, ElementsAre(1, 2));
}

TEST_F(Shared, DestroyAloneDoesNotMakeThePoolGrow) {
  for (int i = 0; i < 10'000; ++i) pool.destroy(pool.create().handle());
  EXPECT_LE(pool.capacity(), 64U);
}

TEST_F(Shared, CollectingALeasedObjectIsAViolation) {
  auto lease = mortal(7).lease();
  expect_violation("destroy-under-lease", [&] { pool.collect(); });
  EXPECT_EQ(lease->number, 7);
  lease.reset();
  EXPECT_EQ(pool.collect(), 1U);
}

TEST_F(Shared, ARefFollowsItsPoolAndIsHarmlessAfterIt) {
  Ref<Actor> ref = mortal(7);
  {
    const SharedPool<Actor> moved = std::move(pool);
    EXPECT_EQ(ref->number, 7);
  }
  EXPECT_THAT(deaths, ElementsAre(7));
  const Ref<Actor> copy = ref;
  ref.reset();
  EXPECT_FALSE(copy || copy.get() || copy.try_lease());
  expect_stop("stale-handle", "actors", [&] { copy.lease(); });
}

TEST_F(Shared, ABudgetOfObjectsResumesWhereItStopped) {
  litter(250);
  EXPECT_EQ(pool.collect({.max_objects = 0}), 0U);
  for (const std::size_t left : {150U, 50U, 0U}) {
    const std::size_t collected = pool.collect({.max_objects = 100});
    EXPECT_EQ(collected, left != 0 ? 100U : 50U);
    EXPECT_EQ(pool.stats().pending, left);
  }
  std::ranges::sort(deaths);
  EXPECT_EQ(deaths, numbers(0, 250));
}

TEST_F(Shared, ABudgetOfTimeEndsWithTheObjectThatSpendsIt) {
  for (int i = 0; i < 3; ++i) pool.create(Script{i, [] { std::this_thread::sleep_for(2ms); }});
  EXPECT_EQ(pool.collect({.max_time = 0ms}), 0U);
  EXPECT_EQ(pool.collect({.max_time = 1ms}), 1U);
  EXPECT_EQ(pool.collect({.max_time = 1ms}, backwards), 1U);
  litter(100);
  EXPECT_EQ(pool.collect({.max_objects = 40, .max_time = 1h}, backwards), 40U);
  EXPECT_EQ(pool.collect({.max_time = 1h}), 61U);
}

TEST_F(Shared, SteadyChurnDoesNotStarveOldGarbageOfItsTurn) {
  std::vector<Ref<Actor>> refs(200);
  for (Ref<Actor>& ref : refs) ref = pool.create();
  const Handle<Actor> old = std::exchange(refs[0], nullptr).handle();
  for (int frame = 0; frame < 100; ++frame) {
    refs[199] = pool.create();
    pool.collect({.max_objects = 1});
  }
  EXPECT_FALSE(pool.contains(old));
}

TEST_F(Shared, AJobSystemThatThrowsLosesNoDestructor) {
  litter(10);
  EXPECT_ANY_THROW(pool.collect({}, [](std::size_t /*count*/, const auto& job) {
    job(3);
    fail();
  }));
  std::ranges::sort(deaths);
  EXPECT_EQ(deaths, numbers(0, 10));
  EXPECT_TRUE(pool.empty());
}

TEST_F(Shared, FindKnowsEveryByteOfALiveObjectAndNoOther) {
  EXPECT_FALSE(pool.find(this) || pool.find(nullptr));
  std::vector<Ref<Actor>> refs(300);
  for (Ref<Actor>& ref : refs) ref = pool.create();
  for (const Ref<Actor>& ref : refs) {
    const auto* bytes = reinterpret_cast<const char*>(ref.get());
    const Handle<Actor> handle = ref.handle();
    EXPECT_TRUE(pool.find(bytes) == handle && pool.find(bytes + sizeof(Actor) - 1) == handle);
    EXPECT_NE(pool.find(bytes + sizeof(Actor)), handle);
    handle.index() % 2 == 0 ? pool.destroy(handle) : pool.destroy_later(handle);
    EXPECT_FALSE(pool.find(bytes) || pool.find(this) || pool.find(nullptr));
  }
}

TEST(Links, AChainOfAMillionFallsWithoutRecursion) {
  SharedPool<Link> links{"links"};
  Ref<Link> head;
  for (int i = 0; i < 1'000'000; ++i) head = links.create(std::move(head));
  head = head->next;
  EXPECT_EQ(links.collect(), 1U);
  head.reset();
  EXPECT_EQ(links.collect({.max_objects = 999}, backwards), 999U);
  EXPECT_EQ(links.collect(), 999'000U);
}

// As in `a = a->next`, the Ref goes before the lease that ends with the statement.
TEST(Links, AStatementMayDropItsRefAsAnotherThreadCollects) {
  SharedPool<Link> links{"links"};
  Ref<Link> at = links.create();
  std::size_t collected = 0;
  const auto collect = [&] { std::thread([&] { collected += links.collect(); }).join(); };
  at->next.reset(), at.reset(), collect();
  EXPECT_EQ(collected, kDebug ? 0U : 1U);
  collect();
  EXPECT_EQ(collected, 1U);

  at = links.create();
  expect_violation("destroy-under-lease", [&] { at->next.reset(), at.reset(), links.collect(); });
}

TEST(Links, ACycleLivesUntilOneOfItIsDestroyed) {
  SharedPool<Link> links{"links"};
  Ref<Link> first = links.create();
  first->next = links.create(first);
  const Handle<Link> weak = first.handle();
  first.reset();
  EXPECT_EQ(links.collect(), 0U);
  links.destroy(weak);
  EXPECT_EQ(links.collect(), 1U);
}

#if !TENURE_TRACKING
TEST(Links, TakeNoMemoryBeforeFirstUseAndThenAtMostTwelveBytesEach) {
  const auto allocated = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  const std::size_t before = allocated();
  SharedPool<std::pair<int, int>> pairs{"pairs"};
  pairs.collect();
  EXPECT_EQ(allocated(), before);
  constexpr std::size_t count = 1 << 20;
  for (std::size_t i = 0; i < count; ++i) pairs.create();
  EXPECT_THAT((allocated() - before) / count, testing::AllOf(testing::Ge(8), testing::Le(8 + 12)));
}
#endif

}  // namespace
}  // namespace tenure::test
