#include "tenure/handle_map.hpp"

#include <gmock/gmock.h>

#include <memory>
#include <string>

#include "tenure/pool.hpp"

namespace tenure {
namespace {

class Map : public testing::Test {
 protected:
  Pool<int> pool{"numbers"};
  HandleMap<Handle<int>, std::string> names;
};

TEST_F(Map, NeverAnswersForAnEarlierOrLaterOwnerOfTheSlot) {
  const auto earlier = pool.create();
  names[earlier] = "earlier";
  pool.destroy(earlier);
  const auto later = pool.create();
  ASSERT_EQ(later.index(), earlier.index());
  EXPECT_FALSE(names.contains(later) || names.erase(later));
  EXPECT_EQ(names[later], "");
  EXPECT_FALSE(names.contains(earlier) || names.erase(earlier));
  EXPECT_EQ(names.size(), 1U);
}

TEST_F(Map, KeepsTheLiveOwnersValueWhenADeadHandleIsWrittenTo) {
  const auto dead = pool.create();
  pool.destroy(dead);
  const auto live = pool.create();
  names[live] = "live";
  names[dead] = "late";
  EXPECT_EQ(names[live], "live");
  EXPECT_EQ(names.erase_dead(pool), 1U);
  EXPECT_EQ(names.size(), 1U);
}

TEST_F(Map, KeepsALateValueWhenAStillEarlierOneIsStored) {
  Handle<int> owners[3];
  for (auto& owner : owners) pool.destroy(owner = pool.create());
  names[owners[2]] = "last";
  names[owners[1]] = "middle";
  names.erase(owners[2]);
  names[owners[0]] = "first";
  EXPECT_EQ(names[owners[1]], "middle");
}

TEST_F(Map, FindsAValueWhoseSlotHasGoneMostOfTheWayRound) {
  Pool<int, BasicHandle<int, 4, 4>> small{"small"};
  HandleMap<BasicHandle<int, 4, 4>, int> values;
  auto handle = small.create();
  values[handle] = 1;
  for (int i = 0; i < 12; ++i) {
    small.destroy(handle);
    handle = small.create();
  }
  values[handle] = 2;
  EXPECT_EQ(values[handle], 2);
}

TEST_F(Map, TakesAnyBitsInALookupButStoresNothingUnderNull) {
  pool.create();
  names[pool.create()] = "second";
  for (const std::uint64_t bits : {0ULL, 1ULL, 1ULL << 32, 2ULL << 32, ~0ULL}) {
    EXPECT_EQ(names.find(Handle<int>::from_bits(bits)), nullptr);
  }
  EXPECT_DEATH(names[{}], "null-handle");
}

TEST_F(Map, StoresACopyOfItsOwnValueWhileItGrows) {
  const auto first = pool.create();
  const std::string text(100, 'x');
  names[first] = text;
  for (int i = 0; i < 100; ++i) EXPECT_EQ(names.emplace(pool.create(), names[first]), text);
  EXPECT_EQ(names.emplace(first, names[first]), text);
  EXPECT_EQ(names.size(), 101U);
}

TEST_F(Map, IteratesInSlotOrderAndErasesMeanwhile) {
  const Handle<int> handles[] = {pool.create(), pool.create(), pool.create(), pool.create()};
  for (const int i : {3, 0, 1}) names[handles[i]] = std::to_string(i);
  auto copy = names;
  std::string seen;
  for (auto [handle, name] : names) {
    seen += name;
    names.erase(handle);
  }
  EXPECT_EQ(seen, "013");
  EXPECT_TRUE(names.empty());
  EXPECT_EQ(*std::as_const(copy).find(handles[3]), "3");
}

TEST_F(Map, DestructsWhatIsReplacedOrDeadAndKeepsWhatIsOnlyAllocated) {
  const auto token = std::make_shared<int>();
  HandleMap<Handle<int>, std::shared_ptr<int>> tokens;
  const auto dead = pool.create();
  for (const auto handle : {dead, dead, pool.create(), pool.allocate()}) {
    tokens.emplace(handle, token);
  }
  pool.destroy(dead);
  EXPECT_EQ(tokens.erase_dead(pool), 1U);
  EXPECT_EQ(token.use_count(), 3);
  tokens.clear();
  EXPECT_EQ(token.use_count(), 1);
}

TEST_F(Map, HoldsValuesThatOnlyMove) {
  HandleMap<Handle<int>, std::unique_ptr<int>> owned;
  const auto handle = pool.create();
  owned.emplace(handle, std::make_unique<int>(7));
  owned[pool.create()];
  const auto moved = std::move(owned);
  EXPECT_EQ(**moved.find(handle), 7);
}

}  // namespace
}  // namespace tenure
