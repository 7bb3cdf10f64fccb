// What pools do with plain objects. Built in both modes.
#include "tenure/pool.hpp"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <thread>

namespace tenure {
namespace {

using testing::ElementsAre;

constexpr bool kDebug = TENURE_TRACKING != 0;

struct Texture {
  int width;
  int height;
};

// Four slots of three generations.
using Tiny = BasicHandle<int, 2, 2>;

template <class P>
auto fill(P& pool, int count) {
  std::vector<typename P::handle_type> handles(static_cast<std::size_t>(count));
  for (int i = 0; auto& handle : handles) handle = pool.create(i++);
  return handles;
}

template <class Range>
std::vector<int> values(const Range& range) {
  std::vector<int> seen;
  for (const auto [handle, value] : range) seen.push_back(value);
  return seen;
}

// With debug off the message is one line.
std::string stop_message(const std::string& kind, const std::string& pool) {
  return "^tenure: ERROR: " + kind + " in pool \"" + pool + "\"" + (kDebug ? "\n" : "[^\n]*\n$");
}

template <class P>
constexpr bool kHasGet = requires(P pool) {
  pool.get({});
};
static_assert(kHasGet<FixedPool<int>> && !kHasGet<Pool<int>>);
static_assert(kDebug || (sizeof(Lease<int>) == sizeof(int*) && std::is_empty_v<Site>));
static_assert(!std::is_copy_constructible_v<Lease<int>> &&
              !std::is_copy_constructible_v<Pool<int>>);
static_assert(std::is_nothrow_move_constructible_v<Pool<int>>);
static_assert(std::ranges::input_range<decltype(Pool<int>().each())>);
static_assert(std::ranges::random_access_range<decltype(Pool<int>().handles())>);

TEST(Create, TakesAggregateArgumentsOrBraces) {
  Pool<Texture> pool{"textures"};
  const Texture copied{5, 6};
  const std::size_t wide = 7;
  const std::vector handles{pool.create(),       pool.create(1),
                            pool.create(1, 2),   pool.create({.width = 3, .height = 4}),
                            pool.create(copied), pool.create(wide, 8, Site::current())};
  std::vector<int> sizes(handles.size());
  std::ranges::transform(handles, sizes.begin(), [&](auto handle) {
    return 10 * pool.lease(handle)->width + pool.lease(handle)->height;
  });
  EXPECT_THAT(sizes, ElementsAre(0, 10, 12, 34, 56, 78));
}

TEST(Create, PrefersAConstructorToAList) {
  FixedPool<std::vector<int>> pool{"lists", 2};
  EXPECT_THAT(*pool.get(pool.create(3, 7)), ElementsAre(7, 7, 7));
  EXPECT_THAT(*pool.get(pool.create({3, 7})), ElementsAre(3, 7));
}

TEST(Create, KeepsObjectsThroughGrowth) {
  Pool<int> pool{"numbers"};
  EXPECT_EQ(pool.capacity(), 0U);
  const auto handles = fill(pool, 1000);
  EXPECT_EQ(pool.size(), 1000U);
  for (std::size_t i = 0; i < handles.size(); ++i) EXPECT_EQ(*pool.lease(handles[i]), i);
}

TEST(Lookup, FindsOnlyLiveObjects) {
  FixedPool<int> pool{"numbers", 1};
  const auto dead = pool.create(1);
  EXPECT_TRUE(pool.destroy(dead));
  const auto live = pool.create(2);
  EXPECT_EQ(live.index(), dead.index());
  for (const auto handle : {dead, Handle<int>{}}) {
    EXPECT_FALSE(pool.contains(handle));
    EXPECT_FALSE(pool.try_lease(handle));
    EXPECT_FALSE(pool.peek(handle));
    EXPECT_EQ(pool.get(handle), nullptr);
    pool.describe(handle, "ignored");
    pool.keep(handle);
    pool.expect_destroyed(handle);
  }
  *pool.try_lease(live) += 1;
  const auto& view = pool;
  EXPECT_EQ(*view.lease(live) + *view.try_lease(live) + *view.peek(live) + *view.get(live), 12);
  static_assert(std::is_same_v<decltype(view.lease(live)), Lease<const int>>);
  static_assert(std::is_same_v<decltype(pool.peek(live)), Lease<const int>>);
}

TEST(Lookup, AcceptsNoBitsButThoseOfLiveHandles) {
  using Spare = BasicHandle<int, 7, 4>;  // with five bits that mean nothing
  Pool<int, Spare> pool{"numbers"};
  const auto is_found = [&](unsigned bits) {
    return static_cast<bool>(pool.try_lease(Spare::from_bits(static_cast<std::uint16_t>(bits))));
  };
  EXPECT_FALSE(is_found(1));
  for (int i = 0; i < 20; ++i) pool.destroy(pool.create());
  const auto handles = fill(pool, 70);
  pool.destroy(handles[3]);
  pool.destroy_later(handles[4]);
  std::size_t found = 0;
  for (unsigned bits = 0; bits < 1U << 16; ++bits) found += is_found(bits) ? 1 : 0;
  EXPECT_EQ(found, 68U);
}

TEST(Lookup, NoGenerationMatchesTheStateOfADeadSlot) {
  Pool<int> pool{"numbers"};
  const auto handles = fill(pool, 3);
  pool.destroy(handles[0]);
  pool.destroy_later(handles[1]);
  for (const auto handle : handles) {
    for (std::uint64_t state = 1; state < 8; ++state) {
      EXPECT_FALSE(pool.contains(Handle<int>::from_bits(handle.bits() + (state << 29))));
      EXPECT_FALSE(pool.contains(Handle<int>::from_bits(handle.bits() + (state << 29) + 1)));
    }
  }
  EXPECT_FALSE(pool.contains(Handle<int>::from_bits(~std::uint64_t{0})));
}

TEST(Lookup, LeaseOfAHandleThatIsNotLiveStops) {
  Pool<int> pool{"numbers"};
  const auto handle = pool.create();
  pool.destroy(handle);
  EXPECT_DEATH(pool.lease(handle), stop_message("stale-handle", "numbers"));
  EXPECT_DEATH(pool.lease({}), stop_message("null-handle", "numbers"));
  EXPECT_DEATH(pool.lease(Pool<int>{"other"}.create()), stop_message("foreign-handle", "numbers"));
}

TEST(Destroy, IsQuietForNullAndNotForADeadHandle) {
  Pool<int> pool{"numbers"};
  EXPECT_FALSE(pool.destroy({}));
  EXPECT_FALSE(pool.destroy_later({}));
  const auto handle = pool.create();
  pool.destroy(handle);
  const auto next = pool.create();
  if (kDebug) {
    EXPECT_DEATH(pool.destroy(handle), stop_message("double-destroy", "numbers"));
  } else {
    EXPECT_FALSE(pool.destroy(handle));
    EXPECT_FALSE(pool.destroy_later(handle));
  }
  EXPECT_TRUE(pool.contains(next));
}

TEST(Lease, MovesAndEnds) {
  Pool<int> pool{"numbers"};
  const auto handles = fill(pool, 2);
  Lease<int> first = pool.lease(handles[0]);
  Lease<const int> second = std::move(first);
  EXPECT_FALSE(first);  // NOLINT(bugprone-use-after-move)
  EXPECT_EQ(*second, 0);
  second = pool.lease(handles[1]);
  EXPECT_TRUE(pool.destroy(handles[0]));
  EXPECT_EQ(*second, 1);
  second.reset();
  EXPECT_FALSE(second);
  EXPECT_TRUE(pool.destroy(handles[1]));
}

TEST(Generations, NoHandleIsIssuedTwiceAndNoneIsNull) {
  for (std::uint64_t seed = 0; seed < 16; ++seed) {
    Pool<int, Tiny> pool{"tiny", {.seed = seed}};
    std::set<Tiny> issued{Tiny{}};
    while (const Tiny handle = pool.try_create()) {
      ASSERT_FALSE(std::ranges::any_of(issued, [&](Tiny old) { return pool.contains(old); }));
      issued.insert(handle);
      pool.destroy(handle);
    }
    EXPECT_EQ(issued.size(), 1U + 4 * 3);
    EXPECT_EQ(pool.stats().retired, 4U);
  }
}

TEST(Generations, AGrowablePoolReplacesRetiredSlotsEvenAtItsMaxSize) {
  Pool<int, Handle32<int>> pool{"numbers", {.max_size = 1}};
  const auto first = pool.create();
  pool.destroy(first);
  for (int i = 0; i < 3 * 4095; ++i) {
    const auto handle = pool.create();
    ASSERT_FALSE(pool.contains(first));
    pool.destroy(handle);
  }
  EXPECT_EQ(pool.stats().retired, 3U);
}

TEST(Generations, ClearKillsEveryHandleForGood) {
  Pool<int> pool{"numbers"};
  const auto before = fill(pool, 100);
  pool.clear();
  EXPECT_TRUE(pool.empty());
  fill(pool, 100);
  EXPECT_TRUE(std::ranges::none_of(before, [&](auto handle) { return pool.contains(handle); }));
}

TEST(Generations, PoolsOfOneNameRejectEachOthersHandles) {
  std::set<Handle32<int>> firsts;
  for (int i = 0; i < 500; ++i) firsts.insert(Pool<int, Handle32<int>>{"world"}.create());
  EXPECT_EQ(firsts.size(), 500U);
}

TEST(Generations, FollowNameAndSeedAndNothingElse) {
  const auto first = [](const std::string& name, std::uint64_t seed) {
    return Pool<int>{name, {.seed = seed}}.create();
  };
  EXPECT_NE(Pool<int>{"a"}.create(), first("a", 0));
  EXPECT_EQ(first("a", 0), first("a", 0));
  EXPECT_NE(first("a", 0), first("a", 1));
  EXPECT_NE(first("a", 0), first("b", 0));

  Pool<int> growing{"a", {.seed = 3}};
  FixedPool<int> fixed{"a", 500, {.seed = 3}};
  EXPECT_EQ(fill(growing, 300), fill(fixed, 300));
}

TEST(Limits, AFullPoolRefuses) {
  FixedPool<int> fixed{"fixed", 3};
  Pool<int> capped{"capped", {.max_size = 3}};
  const auto handles = fill(fixed, 3);
  fill(capped, 3);
  EXPECT_FALSE(fixed.try_create());
  EXPECT_FALSE(capped.try_create(1));
  EXPECT_FALSE((FixedPool<int>{"none", 0}.try_create()));
  EXPECT_DEATH(fixed.create(), stop_message("pool-exhausted", "fixed"));
  EXPECT_DEATH(capped.create(), stop_message("pool-exhausted", "capped"));
  fixed.destroy(handles[1]);
  EXPECT_TRUE(fixed.try_create());
}

TEST(Limits, TheIndexNeverOverflowsIntoTheGeneration) {
  Pool<int, Tiny> pool{"tiny"};
  pool.reserve(100);
  fill(pool, 4);
  EXPECT_FALSE(pool.try_create());
  EXPECT_DEATH(pool.create(), stop_message("pool-exhausted", "tiny"));
  EXPECT_EQ((FixedPool<int, Tiny>{"tiny", 100}.capacity()), 4U);
}

TEST(Limits, MaxSizeCountsOnlyLiveObjects) {
  Pool<int> pool{"numbers", {.max_size = 2}};
  pool.destroy_later(fill(pool, 2)[0]);
  EXPECT_TRUE(pool.try_create());
  EXPECT_FALSE(pool.try_create());
}

TEST(Capacity, ReserveMakesRoomBesideWaitingObjects) {
  Pool<int> pool{"numbers"};
  for (const auto handle : fill(pool, 10)) pool.destroy_later(handle);
  pool.reserve(100);
  const std::size_t capacity = pool.capacity();
  fill(pool, 100);
  pool.reserve(1);
  EXPECT_EQ(pool.capacity(), capacity);
}

TEST(Capacity, ARoomyFixedPoolTouchesLittleMemory) {
  const auto peak_kilobytes = [] {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
  };
  const long before = peak_kilobytes();
  FixedPool<int> pool{"roomy", 50'000'000};
  const int* first = pool.get(pool.create(7));
  pool.destroy(fill(pool, 1000)[0]);
  EXPECT_EQ(*first, 7);
  EXPECT_LT(peak_kilobytes() - before, 16 << 10);
}

TEST(Stats, CountLivePeakAndWaiting) {
  Pool<int> pool{"numbers"};
  const auto handles = fill(pool, 5);
  pool.destroy(handles[0]);
  pool.destroy_later(handles[1]);
  EXPECT_THAT(pool.stats(), testing::FieldsAre(3, 5, 0, 1));
}

TEST(Each, GoesInSlotOrderAndSkipsWhatDiedAhead) {
  Pool<int> pool{"numbers"};
  EXPECT_THAT(values(pool.each()), ElementsAre());
  const auto handles = fill(pool, 130);
  std::vector<int> seen;
  for (auto [handle, value] : pool.each()) {
    static_assert(std::is_same_v<decltype(value), int&>);
    EXPECT_EQ(handle, handles[static_cast<std::size_t>(value)]);
    seen.push_back(value);
    if (value == 1) std::for_each(&handles[3], &handles[129], [&](auto h) { pool.destroy(h); });
    if (value == 2) pool.destroy(handle);
  }
  EXPECT_THAT(seen, ElementsAre(0, 1, 2, 129));
  pool.destroy_later(handles[1]);
  EXPECT_THAT(values(std::as_const(pool).each()), ElementsAre(0, 129));
}

TEST(Each, EndsAtAClear) {
  Pool<int> pool{"numbers"};
  fill(pool, 200);
  int visits = 0;
  for ([[maybe_unused]] auto entry : pool.each()) {
    ++visits;
    pool.clear();
  }
  EXPECT_EQ(visits, 1);
}

TEST(Each, TakesAnyRangeOfSlots) {
  Pool<int> pool{"numbers"};
  fill(pool, 130);
  for (const std::size_t first : {0U, 1U, 63U, 64U, 65U, 129U, 130U, 999U}) {
    for (const std::size_t last : {0U, 1U, 63U, 64U, 128U, 130U, 999U}) {
      std::vector<int> expected(std::max(first, std::min<std::size_t>(last, 130)) - first);
      std::iota(expected.begin(), expected.end(), static_cast<int>(first));
      EXPECT_EQ(values(pool.each(first, last)), expected) << first << ' ' << last;
    }
  }
}

TEST(Handles, AreASnapshotThatAllowsCreation) {
  Pool<int> pool{"numbers"};
  EXPECT_TRUE(pool.handles().empty());
  const auto before = fill(pool, 16);
  std::vector<Handle<int>> seen;
  for (const auto handle : pool.handles()) {
    seen.push_back(handle);
    fill(pool, 10);
  }
  EXPECT_EQ(seen, before);
}

TEST(Move, TakesObjectsAndLeasesAlongAndLeavesAUsablePool) {
  Pool<int> source{std::string(100, 'n')};
  const auto handle = source.create(7);
  Pool<int> target{"target"};
  const auto replaced = target.create(8);
  const auto lease = source.lease(handle);
  Pool<int> middle = std::move(source);
  target = std::move(middle);
  EXPECT_EQ(target.lease(handle).get(), lease.get());
  EXPECT_FALSE(target.contains(replaced));
  EXPECT_DEATH(target.lease({}), stop_message("null-handle", "n{100}"));
  EXPECT_TRUE(source.empty());  // NOLINT(bugprone-use-after-move)
  EXPECT_NE(source.create(9), handle);
}

TEST(SlotTable, GivesAChosenSlotOnceAndTheOthersInTurn) {
  detail::SlotTable table({}, 100, {});
  table.set_generations({.first = 1, .count = 7});
  EXPECT_TRUE(table.claim(70, 3));
  EXPECT_TRUE(table.claim(69, 1));
  table.publish(70, 3);
  EXPECT_TRUE(table.is_live(70, 3));
  EXPECT_FALSE(table.claim(70, 4));
  EXPECT_FALSE(table.claim(100, 1));
  table.kill(70, 3, detail::SlotState::dying);
  table.release(70, 3);
  EXPECT_FALSE(table.claim(70, 3));
  EXPECT_TRUE(table.claim(70, 5));

  std::set<detail::Slot> others;
  while (table.has_room()) EXPECT_TRUE(others.insert(table.take()).second);
  EXPECT_EQ(others.size(), 98U);
  EXPECT_FALSE(others.contains(69) || others.contains(70));
}

TEST(Threads, LeaseAndIterateSideBySide) {
  constexpr std::size_t share = 250;
  Pool<int> pool{"numbers"};
  const auto handles = fill(pool, 4 * share);
  std::vector<std::jthread> workers;
  for (std::size_t first = 0; first < handles.size(); first += share) {
    workers.emplace_back([&, first] {
      for (int round = 0; round < 100; ++round) {
        // NOLINTNEXTLINE(readability-qualified-auto): as many will write it
        for (auto& [handle, value] : pool.each(first, first + share)) value += 1;
        for (std::size_t i = first; i < first + share; ++i) *pool.lease(handles[i]) += 1;
      }
    });
  }
  workers.clear();
  std::vector<int> expected(handles.size());
  std::iota(expected.begin(), expected.end(), 200);
  EXPECT_EQ(values(pool.each()), expected);
}

}  // namespace
}  // namespace tenure
