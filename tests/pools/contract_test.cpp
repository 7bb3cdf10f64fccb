// What every container promises.
#include <algorithm>
#include <random>
#include <semaphore>
#include <set>
#include <thread>

#include "fixture.hpp"

namespace tenure::test {
namespace {

using testing::FieldsAre;

RUN_ON(Contract, all_kinds());
RUN_ON(Serial, serial_kinds());

// Handles.

TEST_P(Contract, ObjectsKeepTheirHandlesThroughGrowthAndChurn) {
  std::mt19937 random(1);
  Contents expected;
  for (int step = 0; step < 900; ++step) {
    ids.push_back(pool->create({step}));
    expected[ids.back()] = step;
    const Id victim = ids[random() % ids.size()];
    if (expected.erase(victim) != 0) {
      EXPECT_TRUE(step % 3 == 0 ? pool->destroy_later(victim, 1) : pool->destroy(victim));
    }
    if (step % 20 == 0) pool->flush(1);
  }
  EXPECT_EQ(contents(*pool), expected);
  for (const Id id : ids) EXPECT_EQ(pool->contains(id), expected.contains(id));
}

TEST_P(Contract, QuestionsFindOnlyLiveObjects) {
  ids = fill(*pool, 3);
  EXPECT_EQ(pool->size(), 3U);
  pool->destroy(ids[0]);
  pool->destroy_later(ids[1], 1);
  for (const Id id : {ids[0], ids[1], Id{}, make()->create({})}) {
    EXPECT_FALSE(pool->contains(id) || pool->try_lease(id) || pool->peek(id));
    EXPECT_EQ(pool->state(id), HandleState::dead);
    pool->annotate(id, "ignored");
  }
  EXPECT_EQ(pool->state(ids[2]), HandleState::live);
  EXPECT_EQ(pool->try_lease(ids[2])->number + pool->peek(ids[2])->number, 4);
  EXPECT_THAT(pool->stats(), FieldsAre(1, 3, 0, 1));
}

TEST_P(Contract, NoBitsAreAcceptedButThoseOfLiveHandles) {
  const auto accepted = [&] {
    std::vector<Id> found;
    for (unsigned bits = 0; bits < 1U << 16; ++bits) {
      const Id id = Id::from_bits(static_cast<Id::Bits>(bits));
      if (pool->try_lease(id) || pool->state(id) != HandleState::dead) found.push_back(id);
    }
    return found;
  };
  EXPECT_THAT(accepted(), IsEmpty());
  for (int i = 0; i < 40; ++i) pool->destroy(pool->create({}));
  ids = fill(*pool, 70);
  pool->destroy(ids[3]);
  pool->destroy_later(ids[4], 1);
  EXPECT_EQ(accepted(), pool->handles());
  EXPECT_EQ(pool->size(), 68U);
}

TEST_P(Contract, LeaseOfAHandleThatIsNotLiveStops) {
  expect_stop("null-handle", "actors", [&] { pool->lease({}); });
  const Id dead = pool->create({});
  pool->destroy(dead);
  expect_stop("stale-handle", "actors", [&] { pool->lease(dead); });
}

TEST_P(Contract, AHandleOfAnotherPoolIsForeign) {
  const Id own = pool->create({});
  const Id alien = make()->create({});
  expect_stop("foreign-handle", "actors", [&] { pool->lease(alien); });
  const Id unissued = detail::make_handle<Id>(own.index() + 1, own.generation());
  expect_stop("foreign-handle", "actors", [&] { pool->lease(unissued); });
  expect_violation("foreign-handle", [&] { pool->destroy(alien); });
  EXPECT_TRUE(kDebug || !pool->destroy(alien));
  EXPECT_TRUE(pool->contains(own));
}

TEST_P(Contract, DestroyIsQuietForNullAndNotForADeadHandle) {
  EXPECT_FALSE(pool->destroy({}) || pool->destroy_later({}, 0));
  const Id dead = pool->create({});
  pool->destroy(dead);
  const Id next = pool->create({});
  expect_violation("double-destroy", [&] { pool->destroy(dead); });
  expect_violation("double-destroy", [&] { pool->destroy_later(dead, 0); });
  EXPECT_TRUE(kDebug || !(pool->destroy(dead) || pool->destroy_later(dead, 0)));
  EXPECT_TRUE(pool->contains(next));
}

TEST_P(Contract, EveryHandleButNullIsIssuedOnceAndThenTheSlotsAreRetired) {
  pool = make({.max_size = 1});
  std::set<Id> issued{Id{}};
  while (const Id id = pool->try_create({})) {
    ASSERT_TRUE(issued.insert(id).second);
    pool->destroy(id);
  }
  EXPECT_EQ(issued.size(), 1 + kSlots * kGenerations);
  EXPECT_TRUE(std::ranges::none_of(issued, [&](Id id) { return pool->contains(id); }));
  EXPECT_EQ(pool->stats().retired, kSlots);
  expect_stop("pool-exhausted", "actors", [&] { pool->create({}); });
}

TEST_P(Contract, ClearKillsEveryHandleForGood) {
  ids = fill(*pool, 300);
  pool->clear();
  EXPECT_THAT(contents(*pool), IsEmpty());
  fill(*pool, kSlots);
  EXPECT_TRUE(std::ranges::none_of(ids, [&](Id id) { return pool->contains(id); }));
}

TEST_P(Contract, OneNameAndSeedGiveTheSameHandles) {
  const auto play = [](Container& target) {
    std::vector<Id> issued;
    for (std::size_t i = 0; i < 400; ++i) {
      issued.push_back(target.create({}));
      if (i % 3 == 2) target.destroy(issued[i / 3]);
    }
    return issued;
  };
  EXPECT_EQ(play(*make({.seed = 1})), play(*make({.seed = 1})));
  EXPECT_NE(play(*make({.seed = 1})), play(*make({.seed = 2})));
}

// Limits.

TEST_P(Contract, TheIndexNeverOverflowsIntoTheGeneration) {
  ids = fill(*pool, kSlots);
  EXPECT_EQ(pool->capacity(), kSlots);
  EXPECT_FALSE(pool->try_create({}));
  expect_stop("pool-exhausted", "actors", [&] { pool->create({}); });
  pool->destroy_later(ids[7], 1);
  EXPECT_FALSE(pool->try_create({}));
  pool->flush(1);
  EXPECT_EQ(pool->try_create({}).index(), ids[7].index());
}

TEST_P(Contract, MaxSizeCountsOnlyLiveObjectsAndTheErrorCountsThemBySite) {
  pool = make({.max_size = 3});
  pool->destroy_later(fill(*pool, 3)[0], 1);
  EXPECT_TRUE(pool->try_create({}));
  EXPECT_FALSE(pool->try_create({}));
  expect_stop("pool-exhausted", "actors", [&] { pool->create({}); });
  if (!kDebug) return;
  EXPECT_THAT(violation_in([&] { pool->create({}); }),
              ContainsRegex("3 live objects, 0 retired.*\n +2 created at[^\n]*\n +1 created at"));
}

TEST_P(Contract, TheAllocatorIsNotAskedBeforeFirstUseAndGetsEverythingBack) {
  pool = make({.allocator = &heap});
  pool->flush(kAll);
  pool->clear();
  EXPECT_THAT(contents(*pool), IsEmpty());
  EXPECT_EQ(heap.bytes, 0U);
  for (const Id id : fill(*pool, 200)) pool->destroy_later(id, 1);
  EXPECT_GE(heap.bytes, 200 * sizeof(Actor));
  pool.reset();
  EXPECT_EQ(heap.bytes, 0U);
}

TEST_P(Contract, AnAllocatorThatFailsAtAnyPointLosesNothing) {
  for (int allowed = 0; allowed < 12; ++allowed) {
    pool = make({.allocator = &heap});
    heap.allowed = allowed;
    Contents expected;
    for (int i = 0; const Id id = pool->try_create({i}); ++i) expected[id] = i;
    EXPECT_EQ(contents(*pool), expected);
    if (allowed == 0) expect_stop("pool-exhausted", "actors", [&] { pool->create({}); });
    heap.allowed = 1000;
    fill(*pool, static_cast<int>(kSlots - expected.size()));
  }
  pool.reset();
  EXPECT_EQ(heap.bytes, 0U);
}

// Iteration.

TEST_P(Contract, EachMayDestroyWhereItIsAndSkipsWhatDiedAhead) {
  ids = fill(*pool, 130);
  std::multiset<int> seen;
  pool->each(0, kSlots, [&](Id id, const Actor& actor) {
    const int number = actor.number;
    EXPECT_EQ(id, ids[static_cast<std::size_t>(number)]);
    seen.insert(number);
    for (std::size_t i = 3; number == 0 && i < 127; ++i) pool->destroy_later(ids[i], 1);
    if (number != 1) pool->destroy(id);
  });
  EXPECT_THAT(seen, ElementsAre(0, 1, 2, 127, 128, 129));
  EXPECT_EQ(contents(*pool), (Contents{{ids[1], 1}}));
}

TEST_P(Contract, EachTakesAnyRange) {
  fill(*pool, 130);
  for (const int first : {0, 1, 63, 64, 65, 129, 130, 999}) {
    for (const int last : {0, 1, 63, 64, 128, 130, 999}) {
      std::vector<int> seen;
      pool->each(static_cast<std::size_t>(first), static_cast<std::size_t>(last),
                 [&](Id /*id*/, const Actor& actor) { seen.push_back(actor.number); });
      EXPECT_EQ(seen, numbers(first, std::max(first, std::min(last, 130)))) << first << ' ' << last;
    }
  }
}

TEST_P(Contract, ThreadsLeaseAndIterateSideBySide) {
  ids = fill(*pool, 400);
  std::vector<std::jthread> workers;
  for (std::size_t first = 0; first < ids.size(); first += 100) {
    workers.emplace_back([&, first] {
      for (int round = 0; round < 50; ++round) {
        pool->each(first, first + 100,
                   [&](Id id, Actor& actor) { actor.number = pool->lease(id)->number + 1; });
      }
    });
  }
  workers.clear();
  for (int i = 50; const Id id : ids) EXPECT_EQ(pool->lease(id)->number, i++);
}

// Leases.

TEST_P(Contract, CreatingUnderALeaseMovesNothingOrIsReportedTheFirstTime) {
  const Id id = pool->create({7});
  const Leased lease = pool->lease(id);
  if (GetParam().moves) {
    expect_violation("relocation-under-lease", [&] { pool->create({}); });
  } else {
    fill(*pool, 500);
  }
  EXPECT_EQ(pool->lease(id).get(), lease.get());
  EXPECT_EQ(lease->number, 7);
}

TEST_P(Contract, ALeasedObjectIsNotDestructed) {
  const Id id = pool->create(mortal(7));
  Leased lease = pool->lease(id);
  expect_violation("destroy-under-lease", [&] { pool->clear(); });
  EXPECT_TRUE(pool->destroy_later(id, 1));
  EXPECT_FALSE(pool->contains(id));
  expect_violation("destroy-under-lease", [&] { pool->flush(1); });
  EXPECT_EQ(lease->number, 7);
  EXPECT_THAT(deaths, IsEmpty());
  lease.reset();
  EXPECT_EQ(pool->flush(1), 1U);
  EXPECT_THAT(deaths, ElementsAre(7));
}

TEST_P(Contract, AMoveTakesObjectsAndLeasesAlongAndLeavesAUsablePool) {
  const std::string name(100, 'n');
  const auto source = GetParam().make(std::string(name), {});
  const Id id = source->create({7});
  source->destroy_later(source->create(mortal(2)), 1);
  const Id replaced = pool->create(mortal(1));
  Leased lease = source->lease(id);
  pool->assign(*source->move());
  EXPECT_EQ(pool->lease(id).get(), lease.get());
  EXPECT_FALSE(pool->contains(replaced));
  lease.reset();
  pool->flush(1);
  EXPECT_THAT(deaths, ElementsAre(1, 2));
  expect_stop("null-handle", name, [&] { pool->lease({}); });
  EXPECT_THAT(contents(*source), IsEmpty());
  EXPECT_NE(source->create({}), id);
}

// Deferred destruction.

TEST_P(Contract, FlushGoesByFenceAndThenByRequest) {
  for (int number = 0; const std::uint64_t fence : {30U, 10U, 20U, 10U, 0U, 99U}) {
    pool->destroy_later(pool->create(mortal(number++)), fence);
  }
  pool->clear();
  fill(*pool, 100);  // where objects move, the waiting ones do too
  EXPECT_EQ(pool->flush(9), 1U);
  EXPECT_EQ(pool->flush(20), 3U);
  EXPECT_THAT(deaths, ElementsAre(4, 1, 3, 2));
  EXPECT_EQ(pool->stats().waiting, 2U);
  EXPECT_EQ(pool->flush(kAll), 2U);
  EXPECT_EQ(contents(*pool).size(), 100U);
}

TEST_P(Contract, AFlushTakesWhatItsDestructorsLeaveForIt) {
  ids = {pool->create(mortal(1)), pool->create(mortal(2))};
  const Action let_go = [&] {
    pool->destroy_later(ids[0], 5);
    pool->destroy_later(ids[1], 6);
  };
  pool->destroy_later(pool->create({0, let_go}), 0);
  EXPECT_EQ(pool->flush(5), 2U);
  EXPECT_THAT(deaths, ElementsAre(1));
}

TEST_P(Contract, ADeferredDestroyBlamesTheRequestAndNotTheFlush) {
  const Id id = pool->create({});
  pool->annotate(id, "boss");
  pool->destroy_later(id, 1);
  pool->flush(1);
  expect_stop("stale-handle", "actors", [&] { pool->lease(id); });
  if (!kDebug) return;
  EXPECT_THAT(violation_in([&] { pool->lease(id); }),
              ContainsRegex("\"boss\".*\n +destroyed at [^\n]*destroy_later"));
}

// Constructors and destructors.

TEST_P(Contract, EachObjectIsDestructedOnce) {
  for (int i = 0; i < 100; ++i) ids.push_back(pool->create(mortal(i)));
  pool->destroy(ids[7]);
  pool->destroy_later(ids[8], 100);
  EXPECT_THAT(deaths, ElementsAre(7));
  pool.reset();
  std::ranges::sort(deaths);
  EXPECT_EQ(deaths, numbers(0, 100));
}

TEST_P(Contract, ADestructorFindsItselfDeadAndOthersWhole) {
  Container& self = *pool;
  const Action look_around = [&] {
    EXPECT_FALSE(self.contains(ids[0]) || self.destroy(ids[0]));
    EXPECT_EQ(contents(self), (Contents{{ids[1], 1}, {ids[2], 2}}));
    EXPECT_TRUE(GetParam().packed ? self.destroy_later(ids[1], 0) : self.destroy(ids[1]));
  };
  ids = {pool->create({0, look_around}), pool->create(mortal(1)), pool->create({2})};
  EXPECT_TRUE(pool->destroy(ids[0]));
  pool->flush(0);
  EXPECT_THAT(deaths, ElementsAre(1));
  EXPECT_EQ(contents(*pool), (Contents{{ids[2], 2}}));
}

TEST_P(Contract, ClearAndTeardownShowDestructorsNoHalfDeadSibling) {
  const Action look_around = [&, &self = *pool] {
    for (const Id sibling : ids) {
      EXPECT_FALSE(self.try_lease(sibling) || self.destroy(sibling));
      EXPECT_FALSE(self.destroy_later(sibling, 0));
    }
    EXPECT_THAT(contents(self), IsEmpty());
    deaths.push_back(0);
  };
  for (int i = 0; i < 3; ++i) ids.push_back(pool->create({i, look_around}));
  pool->clear();
  for (Id& id : ids) id = pool->create({0, look_around});
  pool->destroy_later(pool->create({0, look_around}), 1);
  pool->assign(*make());
  EXPECT_EQ(deaths.size(), 7U);
}

TEST_P(Contract, AConstructorOrDestructorMayCreateUnlessThatMayMoveIt) {
  const Action breed = [&] { ids = fill(*pool, 200); };
  if (GetParam().moves) {
    EXPECT_DEATH(pool->create({0, {}, breed}), "relocation-under-lease in pool \"actors\"");
    EXPECT_DEATH(pool->destroy(pool->create({0, breed})), "relocation-under-lease in pool");
    return;
  }
  const Id parent = pool->create({-1, breed, [&] {
                                    breed();
                                    EXPECT_EQ(pool->handles(), ids);
                                  }});
  EXPECT_EQ(contents(*pool).at(parent), -1);
  pool->destroy(parent);
  EXPECT_EQ(contents(*pool).size(), 400U);
  pool->destroy_later(pool->create({0, [this] { pool->create(mortal(1)); }}), 1);
  pool->assign(*make());
  EXPECT_THAT(deaths, ElementsAre(1));
}

TEST_P(Contract, WhatClearHasKilledNoLongerCountsTowardsMaxSize) {
  if (GetParam().moves) GTEST_SKIP() << "its destructors may not create";
  pool = make({.max_size = 1});
  pool->create({0, [&] { pool->try_create(mortal(1)); }});
  pool->clear();
  EXPECT_THAT(deaths, ElementsAre(1));
}

TEST_P(Contract, AConstructorThatThrowsLeavesThePoolAsItWas) {
  const auto play = [](bool with_failures) {
    const auto target = make({.max_size = 135, .seed = 1});
    std::vector<Id> issued;
    for (int i = 0; i < 200; ++i) {
      if (with_failures) {
        EXPECT_THROW(target->create({0, {}, fail}), std::runtime_error);
      }
      issued.push_back(target->create({i}));
      if (i % 3 == 2) target->destroy(issued[issued.size() / 3]);
    }
    return std::pair(contents(*target), target->stats().peak);
  };
  EXPECT_EQ(play(true), play(false));
}

// From here on, all but ConcurrentPool.

TEST_P(Serial, TwoThreadsThatChangeItAtOnceAreReported) {
  if (!kDebug) GTEST_SKIP() << "only a debug build looks";
  std::binary_semaphore entered{0};
  std::binary_semaphore done{0};
  const Id id = pool->create({});
  const Action pause = [&] {
    entered.release();
    done.acquire();
  };
  const std::jthread other([&] { pool->create({0, {}, pause}); });
  entered.acquire();
  expect_violation("data-race", [&] { pool->destroy_later(id, 1); });
  done.release();
}

TEST_P(Serial, ReserveMakesRoomBesideWaitingObjects) {
  pool = make({.allocator = &heap});
  for (const Id id : fill(*pool, 50)) pool->destroy_later(id, 1);
  pool->reserve(100);
  heap.allowed = 0;
  fill(*pool, 100);
  pool->reserve(1);
  EXPECT_EQ(pool->size(), 100U);
}

// Two-step creation.

TEST_P(Serial, AnAllocatedHandleIsSeenByStateAloneUntilItIsConstructed) {
  const Id id = pool->allocate();
  pool->annotate(id, "on its way");
  EXPECT_EQ(pool->state(id), HandleState::allocated);
  EXPECT_FALSE(pool->contains(id) || pool->try_lease(id) || pool->peek(id));
  EXPECT_THAT(contents(*pool), IsEmpty());
  expect_stop("unconstructed-handle", "actors", [&] { pool->lease(id); });

  fill(*pool, 100);
  const Action not_yet = [&] { EXPECT_FALSE(pool->contains(id)); };
  EXPECT_EQ(pool->construct(id, {-1, {}, not_yet}), id);
  EXPECT_FALSE(pool->construct(id, {-2}));
  EXPECT_EQ(contents(*pool).at(id), -1);
  EXPECT_THAT(pool->stats(), FieldsAre(101, 101, 0, 0));
}

TEST_P(Serial, AnAllocatedHandleIsCancelledForGood) {
  ids = {pool->allocate(), pool->allocate(), pool->allocate()};
  EXPECT_TRUE(pool->destroy(ids[0]));
  EXPECT_TRUE(pool->destroy_later(ids[1], 1));
  pool->clear();
  EXPECT_THAT(pool->stats(), FieldsAre(0, 0, 0, 0));
  for (int i = 0; i < 3; ++i) pool->allocate();
  for (const Id id : ids) {
    EXPECT_EQ(pool->state(id), HandleState::dead);
    EXPECT_FALSE(pool->construct(id, {0, {}, fail}));
  }
  expect_stop("stale-handle", "actors", [&] { pool->lease(ids[0]); });
}

TEST_P(Serial, AllocateTakesTheRoomSoThatConstructNeedsNoneAndMovesNothing) {
  pool = make({.max_size = 101, .allocator = &heap});
  const Id first = pool->create({-1});
  while (const Id id = pool->try_allocate()) ids.push_back(id);
  EXPECT_EQ(ids.size(), 100U);
  EXPECT_FALSE(pool->try_create({}));
  expect_stop("pool-exhausted", "actors", [&] { pool->allocate(); });
  pool->shrink_to_fit();

  heap.allowed = 0;
  const Leased lease = pool->lease(first);
  std::ranges::reverse(ids);
  for (const Id id : ids) EXPECT_EQ(pool->construct(id, {1}), id);
  EXPECT_EQ(pool->lease(first).get(), lease.get());
  EXPECT_EQ(contents(*pool).size(), 101U);
}

TEST_P(Serial, AConstructThatThrowsMayBeTriedAgain) {
  const Id id = pool->allocate();
  EXPECT_THROW(pool->construct(id, {0, {}, fail}), std::runtime_error);
  EXPECT_EQ(pool->state(id), HandleState::allocated);
  pool->construct(id, {7});
  EXPECT_EQ(contents(*pool), (Contents{{id, 7}}));
}

// Mirrors.

TEST_P(Serial, AMirrorTakesItsOriginsHandlesInAnyOrder) {
  const auto origin = all_kinds()[0].make("actors", {.seed = 5});
  pool = make({.seed = 5});
  std::mt19937 random(1);
  for (int round = 0; round < 8; ++round) {
    fill(*origin, 100);
    for (const Id id : origin->handles()) {
      if (random() % 3 != 0) continue;
      origin->destroy(id);
      if (pool->contains(id)) pool->destroy(id);
    }
    ids = origin->handles();
    std::ranges::shuffle(ids, random);
    for (const Id id : ids) {
      const Id expected = pool->contains(id) ? Id{} : id;
      EXPECT_EQ(pool->create_at(id, {origin->lease(id)->number}), expected);
    }
    EXPECT_EQ(contents(*pool), contents(*origin));
  }
}

TEST_P(Serial, AMirrorRefusesATakenSlotAndAHandleThatHasDied) {
  const auto origin = all_kinds()[0].make("actors", {.seed = 5});
  for (int i = 0; i < 4; ++i) origin->destroy(ids.emplace_back(origin->create({})));
  pool = make({.seed = 5});
  EXPECT_THROW(pool->create_at(ids[2], {0, {}, fail}), std::runtime_error);
  EXPECT_EQ(pool->create_at(ids[1], {}), ids[1]);
  EXPECT_FALSE(pool->create_at(ids[2], {}));
  pool->destroy_later(ids[1], 1);
  EXPECT_FALSE(pool->create_at(ids[2], {}));
  pool->flush(1);
  pool->shrink_to_fit();
  EXPECT_FALSE(pool->create_at(ids[0], {}) || pool->create_at(ids[1], {}));
  EXPECT_EQ(pool->create_at(ids[3], {}), ids[3]);
}

TEST_P(Serial, AMirrorTellsNoOtherObjectsStoryOfAHandleThatItSkipped) {
  const auto origin = all_kinds()[0].make("actors", {.seed = 5});
  for (int i = 0; i < 3; ++i) origin->destroy(ids.emplace_back(origin->create({})));
  pool = make({.seed = 5});
  pool->destroy(pool->create_at(ids[0], {}));
  ASSERT_EQ(pool->create_at(ids[2], {}), ids[2]);
  expect_stop("stale-handle", "actors", [&] { pool->lease(ids[1]); });
  if (!kDebug) return;
  EXPECT_THAT(violation_in([&] { pool->lease(ids[1]); }), testing::HasSubstr("this one mirrors"));
}

TEST_P(Serial, CreateAtTakesAnyBitsAndCreateGoesRoundWhatItTook) {
  for (unsigned bits = 0; bits < 1U << 16; ++bits) {
    const Id id = Id::from_bits(static_cast<Id::Bits>(bits));
    if (id.index() % 2 == 0 && pool->create_at(id, {})) ids.push_back(id);
  }
  EXPECT_EQ(ids.size(), kSlots / 2);
  EXPECT_EQ(pool->handles(), ids);
  while (const Id id = pool->try_create({})) EXPECT_EQ(id.index() % 2, 1U);
  EXPECT_EQ(contents(*pool).size(), kSlots);
}

// Giving memory back.

TEST_P(Serial, ShrinkToFitKeepsWhatLivesOrWaitsAndGivesBackTheRest) {
  pool = make({.allocator = &heap});
  ids = {pool->create(mortal(0)), pool->create(mortal(1))};
  pool->destroy_later(ids[0], 1);
  for (const Id id : fill(*pool, 500)) pool->destroy(id);
  const std::size_t before = heap.bytes;
  pool->shrink_to_fit();
  EXPECT_TRUE(heap.bytes < before / 3 || GetParam().name == std::string("FixedPool"));
  EXPECT_EQ(contents(*pool), (Contents{{ids[1], 1}}));
  EXPECT_EQ(pool->flush(1), 1U);
  pool->clear();
  EXPECT_THAT(deaths, ElementsAre(0, 1));
  pool->shrink_to_fit();
  EXPECT_LT(heap.bytes, 5 * kSlots);
}

TEST_P(Serial, ShrinkToFitRevivesNoHandleAndNoRetiredSlot) {
  std::mt19937 random(1);
  std::set<Id> issued;
  do {
    ids.clear();
    for (auto count = 1 + random() % 200; count != 0; --count) {
      const Id id = pool->try_create({});
      if (!id) break;
      ASSERT_TRUE(issued.insert(ids.emplace_back(id)).second);
    }
    for (const Id id : ids) {
      pool->destroy(id);
      if (random() % 100 == 0) pool->shrink_to_fit();
    }
    pool->shrink_to_fit();
    for (const Id id : ids) ASSERT_FALSE(pool->contains(id));
  } while (!ids.empty());
  EXPECT_EQ(issued.size(), kSlots * kGenerations);
  EXPECT_EQ(pool->stats().retired, kSlots);
  expect_stop("stale-handle", "actors", [&] { pool->lease(*issued.rbegin()); });
}

TEST_P(Serial, ShrinkToFitUnderALeaseIsAViolation) {
  ids = fill(*pool, 100);
  pool->destroy(ids[99]);
  const Leased lease = pool->lease(ids[0]);
  expect_violation("relocation-under-lease", [&] { pool->shrink_to_fit(); });
  EXPECT_EQ(pool->lease(ids[0]).get(), lease.get());
}

}  // namespace
}  // namespace tenure::test
