// What is particular to Pool and FixedPool.
#include "tenure/pool.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "fixture.hpp"

namespace tenure::test {
namespace {

struct Texture {
  int width;
  int height;
};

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

template <class P>
constexpr bool kHasGet = requires(P pool) {
  pool.get({});
};
static_assert(kHasGet<FixedPool<int>> && !kHasGet<Pool<int>>);
static_assert(TENURE_TRACKING || (sizeof(Lease<int>) == sizeof(int*) && std::is_empty_v<Site>));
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

TEST(Limits, AFixedPoolHoldsItsCapacityAndNoMore) {
  FixedPool<int> pool{"fixed", 3};
  const auto handles = fill(pool, 3);
  EXPECT_FALSE(pool.try_create());
  EXPECT_FALSE((FixedPool<int>{"none", 0}.try_create()));
  expect_stop("pool-exhausted", "fixed", [&] { pool.create(); });
  pool.destroy(handles[1]);
  EXPECT_TRUE(pool.try_create());
}

TEST(Limits, ACorruptHandleDoesNotMakeAMirrorHuge) {
  Pool<int> pool{"mirror", {.seed = 1}};
  const auto real = Pool<int>{"mirror", {.seed = 1}}.create();
  EXPECT_FALSE(pool.create_at(Handle<int>::from_bits(real.bits() | 0xfffffff0ULL << 32)));
  EXPECT_EQ(pool.capacity(), 0U);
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

TEST(Destructors, MayDestroyWhatClearHasKilledThoughItsSlotIsReused) {
  FixedPool<Actor> pool{"fixed", 8};
  int tries = 0;
  const auto first = pool.create();
  const Action again = [&] { tries += pool.destroy(first) ? 0 : 1; };
  pool.create(Script{0, [&] {
                       pool.destroy(pool.create());
                       again();
                       pool.create(Script{0, again});
                     }});
  pool.clear();
  EXPECT_TRUE(pool.empty());
  EXPECT_EQ(tries, 2);
}

TEST(Destructors, MayClearTheirPool) {
  std::vector<int> deaths;
  FixedPool<Actor> pool{"fixed", 8};
  const Script clears{0, [&] { pool.clear(); }};
  pool.create(Script{0, [&] { deaths.push_back(0); }});
  const auto handle = pool.create(clears);
  pool.create(clears);
  pool.create(Script{0, [&] { deaths.push_back(3); }});
  pool.destroy(handle);
  EXPECT_THAT(deaths, ElementsAre(0, 3));
}

TEST(Destructors, OfALongChainOfOwnersDoNotRecurseInClear) {
  std::vector<Handle<Actor>> handles(100'001);
  std::size_t deaths = 0;
  Pool<Actor> pool{"chain"};
  for (std::size_t i = 0; i < 100'000; ++i) {
    handles[i] = pool.create(Script{0, [&, i] {
                                      pool.destroy(handles[i + 1]);
                                      ++deaths;
                                    }});
  }
  pool.clear();
  EXPECT_EQ(deaths, 100'000U);
}

// Has no move constructor, so growth copies it.
struct Fragile {
  explicit Fragile(std::shared_ptr<int> copies) : copies_left(std::move(copies)) {}
  Fragile(const Fragile& other) : copies_left(other.copies_left) {
    if (--*copies_left < 0) fail();
  }

  std::shared_ptr<int> copies_left;
};

TEST(Growth, ThatThrowsLosesNothing) {
  const auto copies_left = std::make_shared<int>(5);
  Pool<Fragile> pool{"fragile"};
  const auto first = pool.create(copies_left);
  while (pool.size() < pool.capacity()) pool.create(copies_left);
  EXPECT_THROW(pool.create(copies_left), std::runtime_error);
  EXPECT_EQ(copies_left.use_count(), pool.size() + 1);
  *copies_left = 1000;
  pool.create(copies_left);
  EXPECT_EQ(pool.lease(first)->copies_left, copies_left);
}

TEST(Growth, SurvivesDestructorsThatTakeAllTheNewRoom) {
  struct Breeder {
    explicit Breeder(Pool<Breeder>* owner) : pool(owner) {}
    Breeder(const Breeder& /*other*/) {}
    ~Breeder() {
      if (pool != nullptr) pool->create(nullptr);
    }
    Pool<Breeder>* pool = nullptr;
  };
  const auto breed = [] {
    Pool<Breeder> pool{"breeders"};
    pool.reserve(4);
    for (int i = 0; i < 4; ++i) pool.create(&pool);
    pool.create(nullptr);
    return pool.size() == 9 && pool.capacity() >= 9;
  };
#if TENURE_TRACKING
  EXPECT_DEATH(breed(), "relocation-under-lease in pool \"breeders\"");
#else
  EXPECT_TRUE(breed());
#endif
}

TEST(Types, MayBeMoveOnlyImmovableOrOverAligned) {
  struct alignas(256) Aligned {
    std::unique_ptr<int> number;
  };
  Pool<Aligned> pool{"aligned"};
  for (int i = 0; i < 50; ++i) pool.create(std::make_unique<int>(i));
  for (auto [handle, object] : pool.each()) {
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(&object) % 256, 0U);
    EXPECT_EQ(*object.number, handle.index());
  }

  FixedPool<std::mutex> mutexes{"mutexes", 1};
  const std::unique_lock lock(*mutexes.get(mutexes.create()), std::try_to_lock);
  EXPECT_TRUE(lock.owns_lock());
}

TEST(Types, MayBeConst) {
  Pool<const std::string> pool{"names"};
  for (int i = 0; i < 20; ++i) pool.create("name");
  for (const auto& [handle, name] : pool.each()) EXPECT_EQ(name, *pool.lease(handle));
}

TEST(Types, MayHoldAPoolOfThemselves) {
  struct Tree {
    Pool<Tree> branches{"branches"};
  };
  Tree root;
  const auto branch = root.branches.create();
  const auto twig = root.branches.lease(branch)->branches.create();
  root.branches.reserve(100);
  EXPECT_TRUE(root.branches.lease(branch)->branches.contains(twig));
}

}  // namespace
}  // namespace tenure::test
