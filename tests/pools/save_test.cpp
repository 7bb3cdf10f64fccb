#include <fstream>
#include <random>

#include "fixture.hpp"

namespace tenure::test {
namespace {

RUN_ON(Save, savable_kinds());

// Returns all that it could see, which includes each handle that it was given.
std::vector<std::size_t> play(Container& pool, unsigned seed, int steps) {
  std::mt19937 random(seed);
  std::vector<std::size_t> seen;
  std::vector<Id> known = pool.handles();
  known.emplace_back();
  for (int step = 0; step < steps; ++step) {
    const Id id = known[random() % known.size()];
    const auto choice = random() % 100;
    if (choice < 45) {
      seen.push_back(known.emplace_back(pool.try_create({step})).bits());
    } else if (choice < 50) {
      seen.push_back(known.emplace_back(pool.try_allocate()).bits());
    } else if (choice < 55) {
      pool.construct(id, {step});
    } else if (choice < 85) {
      if (pool.state(id) != HandleState::dead) pool.destroy(id);
    } else if (choice < 95) {
      if (pool.contains(id)) pool.destroy_later(id, random() % 10);
    } else if (choice < 99) {
      seen.push_back(pool.flush(random() % 10));
    } else {
      pool.shrink_to_fit();
    }
  }
  const PoolStats stats = pool.stats();
  seen.insert(seen.end(), {stats.live, stats.peak, stats.retired, stats.waiting});
  return seen;
}

TEST_P(Save, ALoadedPoolGoesOnJustAsTheOriginalDoes) {
  pool->destroy(pool->create({}));
  for (unsigned round = 0; round < 40; ++round) {
    const auto copy = make();
    ASSERT_EQ(copy->load(pool->save(), false), "loaded");
    EXPECT_EQ(visits(*copy), visits(*pool));
    EXPECT_EQ(copy->save(), pool->save());
    ASSERT_EQ(play(*copy, round, 150), play(*pool, round, 150)) << round;
    if (round % 10 == 9) pool->clear();
  }
}

TEST_P(Save, IsRefusedWhicheverAllocationFails) {
  for (const Id id : fill(*pool, 40)) pool->destroy_later(id, 1);
  const auto saved = pool->save();
  for (int allowed = 0;; ++allowed) {
    heap.allowed = allowed;
    const std::string result = make({.allocator = &heap})->load(saved, false);
    if (result == "loaded") break;
    ASSERT_THAT(result, HasSubstr("does not fit"));
  }
  EXPECT_EQ(heap.bytes, 0U);
}

TEST_P(Save, OfAnUnusedPoolCarriesItsSeed) {
  const auto origin = make({.seed = 1});
  ASSERT_EQ(pool->load(origin->save(), false), "loaded");
  EXPECT_EQ(fill(*pool, 3), fill(*origin, 3));
}

TEST_P(Save, EveryHandleKeepsItsState) {
  for (std::size_t i = 0; i < 2 * kGenerations + 3; ++i) pool->destroy(pool->create({}));
  play(*pool, 1, 500);
  const auto copy = make();
  ASSERT_EQ(copy->load(pool->save(), false), "loaded");
  for (unsigned bits = 0; bits < 1U << 14; ++bits) {
    const Id id = Id::from_bits(static_cast<Id::Bits>(bits));
    ASSERT_EQ(copy->state(id), pool->state(id)) << bits;
  }
  EXPECT_EQ(contents(*copy), contents(*pool));
  EXPECT_GE(copy->stats().retired, 2U);
}

TEST_P(Save, AHandleThatDiedBeforeTheSaveIsStale) {
  ids = fill(*pool, 2);
  pool->destroy(ids[0]);
  const auto copy = make();
  ASSERT_EQ(copy->load(pool->save(), false), "loaded");
  expect_stop("stale-handle", "actors", [&] { copy->lease(ids[0]); });
  EXPECT_FALSE(copy->create_at(ids[0], {}));
}

// Going back would revive `dead`, and issue `later` again for another object.
TEST_P(Save, AUsedPoolGoesBackOnlyWhenToldTo) {
  const Id dead = pool->create({1});
  const auto saved = pool->save();
  const Id later = pool->create(mortal(2));
  pool->destroy(dead);
  EXPECT_THAT(pool->load(saved, false), HasSubstr("has issued handles"));
  EXPECT_EQ(contents(*pool), (Contents{{later, 2}}));
  pool->clear();
  pool->shrink_to_fit();
  EXPECT_THAT(pool->load(saved, false), HasSubstr("has issued handles"));

  pool->create(mortal(3));
  EXPECT_EQ(pool->load(saved, true), "loaded");
  EXPECT_THAT(deaths, ElementsAre(2, 3));
  EXPECT_EQ(contents(*pool), (Contents{{dead, 1}}));
  EXPECT_EQ(pool->create({}), later);
}

TEST_P(Save, EveryTruncationAndEveryFlippedBitLeavesThePoolUntouched) {
  const auto origin = make();
  play(*origin, 1, 60);
  std::vector<std::byte> saved = origin->save();
  pool->create(mortal(1));
  const auto before = pool->save();
  for (std::size_t at = 0; at < saved.size(); ++at) {
    ASSERT_NE(pool->load(std::span(saved).first(at), true), "loaded") << at;
    for (int bit = 0; bit < 8; ++bit) {
      saved[at] ^= std::byte{1} << bit;
      ASSERT_NE(pool->load(saved, true), "loaded") << at;
      saved[at] ^= std::byte{1} << bit;
    }
  }
  EXPECT_EQ(pool->save(), before);
  EXPECT_THAT(deaths, IsEmpty());
  EXPECT_EQ(pool->load(saved, true), "loaded");
}

TEST_P(Save, AnErrorSaysWhatIsWrong) {
  fill(*pool, 20);
  std::vector<std::byte> saved = pool->save();
  EXPECT_THAT(make()->load(std::span(saved).subspan(1), false), HasSubstr("not a saved pool"));
  EXPECT_THAT(make()->load(std::span(saved).first(40), false), HasSubstr("cut short"));
  EXPECT_THAT(GetParam().make("others", {})->load(saved, false), HasSubstr("another name"));
  EXPECT_THAT(make({.max_size = 19})->load(saved, false), HasSubstr("does not fit"));
  saved[8] = std::byte{200};
  EXPECT_THAT(make()->load(saved, false), HasSubstr("newer version"));

  pool->create({-1});
  const auto target = make();
  EXPECT_THAT(target->load(pool->save(), false), HasSubstr("could not be read"));
  EXPECT_THAT(contents(*target), IsEmpty());
}

TEST_P(Save, APoolAtItsMaxSizeLoadsThoughObjectsWait) {
  pool = make({.max_size = 2});
  pool->destroy_later(fill(*pool, 2)[0], 1);
  pool->create({});
  EXPECT_EQ(make({.max_size = 2})->load(pool->save(), false), "loaded");
}

// Never write this file again: a new format gets a new one.
TEST_P(Save, FormatOneLoadsForEver) {
  std::ifstream file(SAVES "/1.bin", std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  ASSERT_EQ(pool->load(std::as_bytes(std::span(bytes)), false), "loaded");

  const auto id = Id::from_bits;
  EXPECT_EQ(contents(*pool), (Contents{{id(61), 0}, {id(93), 1}, {id(2173), 66}}));
  EXPECT_EQ(pool->state(id(126)), HandleState::allocated);
  EXPECT_FALSE(pool->create_at(id(125), {}));
  EXPECT_THAT(pool->stats(), testing::FieldsAre(3, 70, 1, 2));
  EXPECT_EQ(pool->flush(5), 1U);
  EXPECT_THAT(fill(*pool, 3), ElementsAre(id(190), id(222), id(254)));
}

}  // namespace
}  // namespace tenure::test
