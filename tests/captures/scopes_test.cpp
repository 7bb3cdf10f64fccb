// Scopes and the counts that a program can ask for itself.
#include <gmock/gmock.h>

#include <optional>
#include <thread>

#include "tenure/capture.hpp"
#include "tenure/pool.hpp"
#include "tenure/timeline.hpp"

extern "C" const char* tenure_default_options() { return "capture=off"; }

namespace tenure::test {
namespace {

using testing::IsEmpty;

std::size_t survivors(const Scope& scope) {
  std::size_t count = 0;
  for (const SiteCount& site : scope.survivors()) count += site.live;
  return count;
}

TEST(DefaultOptions, ComeFromTheProgram) { EXPECT_FALSE(start_capture()); }

TEST(Scopes, SurvivorsAreNamedInAFailingTest) {
  Pool<int> pool{"numbers"};
  pool.create();
  const Scope scope{"test"};
  EXPECT_THAT(scope.survivors(), IsEmpty());

  const std::string line = std::to_string(__LINE__ + 1);
  for (int i = 0; i < 3; ++i) pool.create();
  EXPECT_THAT(
      testing::PrintToString(scope.survivors()),
      testing::ContainsRegex("3 in pool \"numbers\", created at .*scopes_test.cpp:" + line));
}

TEST(Scopes, WhatIsKeptResidentOrDeadIsNoSurvivor) {
  Pool<int> pool{"numbers"};
  Pool<int> assets{"assets", {.resident = true}};
  const Scope scope{"test"};
  pool.keep(pool.create());
  assets.create();
  pool.destroy(pool.create());
  pool.destroy_later(pool.create());
  Pool<int>{"gone"}.create();
  EXPECT_THAT(scope.survivors(), IsEmpty());
}

TEST(Scopes, AnObjectBelongsToTheNewestOpenOneOnAnyThread) {
  Pool<int> pool{"numbers"};
  const Scope outer{"outer"};
  Scope first{"first"};
  const Scope second{"second"};
  std::thread([&] { pool.create(); }).join();
  EXPECT_EQ(survivors(first), 0);
  first = {};
  pool.create();
  EXPECT_EQ(survivors(second), 2);
  EXPECT_EQ(survivors(outer), 0);
}

TEST(Scopes, WhatOutlivesAnInnerOneSurvivesTheOuter) {
  Pool<int> pool{"numbers"};
  const Scope outer{"outer"};
  for (int i = 0; i < 1000; ++i) {
    const Scope inner{"inner"};
    if (i % 100 == 0) pool.create();
    EXPECT_EQ(survivors(inner), i % 100 == 0 ? 1 : 0);
  }
  EXPECT_EQ(survivors(outer), 10);
}

TEST(Scopes, AMovedScopeStaysOpen) {
  Pool<int> pool{"numbers"};
  std::optional<Scope> source(std::in_place, "level");
  const Scope target = std::move(*source);
  source.reset();
  pool.create();
  EXPECT_EQ(survivors(target), 1);
}

TEST(Scopes, AGuardHoldsOnlyItsOwnThread) {
  Pool<int> pool{"numbers"};
  const Scope north{"north"};
  const Scope south{"south"};
  {
    const auto guard = north.enter();
    pool.create();
    std::thread([&] { pool.create(); }).join();
  }
  pool.create();
  EXPECT_EQ(survivors(north), 1);
  EXPECT_EQ(survivors(south), 2);
}

TEST(Scopes, GuardsMayEndInAnyOrder) {
  Pool<int> pool{"numbers"};
  const Scope north{"north"};
  const Scope south{"south"};
  const Scope newest{"newest"};
  std::optional first = north.enter();
  std::optional second = south.enter();
  std::optional third = north.enter();
  first.reset();
  pool.create();
  third.reset();
  pool.create();
  second.reset();
  pool.create();
  for (const Scope* scope : {&north, &south, &newest}) EXPECT_EQ(survivors(*scope), 1);
}

TEST(Scopes, AGuardThatOutlivesItsScopeDoesNothing) {
  Pool<int> pool{"numbers"};
  Scope chunk{"chunk"};
  const Scope world{"world"};
  const auto guard = chunk.enter();
  chunk = {};
  pool.create();
  EXPECT_EQ(survivors(world), 1);
}

TEST(Census, ListsPoolsByNameWithTheBusiestSiteFirst) {
  Pool<int> first{"numbers"};
  Pool<int> second{"numbers"};
  Pool<int> emptied{"emptied"};
  Pool<int>{"gone"}.create();
  emptied.destroy(emptied.create());
  first.create();
  const unsigned line = __LINE__ + 1;
  for (Pool<int>* pool : {&first, &second}) pool->create();

  const std::vector<PoolCensus> pools = census();
  ASSERT_EQ(pools.size(), 2);
  EXPECT_STREQ(pools[0].name, "emptied");
  EXPECT_THAT(pools[0].sites, IsEmpty());
  EXPECT_STREQ(pools[1].name, "numbers");
  EXPECT_EQ(pools[1].live, 3);
  ASSERT_EQ(pools[1].sites.size(), 2);
  EXPECT_EQ(pools[1].sites[0].live, 2);
  EXPECT_EQ(pools[1].sites[0].line, line);
}

}  // namespace
}  // namespace tenure::test
