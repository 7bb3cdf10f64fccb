// What is particular to DensePool and ColumnPool.
#include "tenure/dense_pool.hpp"

#include <span>

#include "fixture.hpp"

namespace tenure::test {
namespace {

using Numbers = DensePool<int>;
using Bodies = ColumnPool<struct Body, int, std::string, char>;

static_assert(std::is_same_v<Bodies::handle_type, Handle<Body>>);
static_assert(std::ranges::contiguous_range<decltype(Numbers().span())>);
static_assert(std::is_same_v<decltype(std::declval<const Numbers&>().span()[0]), const int&>);

class Packed : public testing::Test {
 protected:
  Packed() {
    for (int i = 0; i < 6; ++i) {
      handles.push_back(dense.create(i));
      rows.push_back(bodies.create(i, name_of(i), static_cast<char>(i)));
    }
  }

  static std::string name_of(int number) { return std::string(30, 'n') + std::to_string(number); }

  // The array, once it is checked that each handle still names what it was created for.
  std::vector<int> array() const {
    for (int i = 0; const auto handle : handles) {
      if (const auto lease = dense.peek(handle); lease && *lease != i) ADD_FAILURE() << i;
      ++i;
    }
    const auto all = dense.span();
    return {all.begin(), all.end()};
  }
  std::vector<int> first_column() const {
    for (auto [handle, number, name, byte] : bodies.each()) {
      EXPECT_EQ(handle, rows[static_cast<std::size_t>(number)]);
      EXPECT_EQ(bodies.lease(handle).get<std::string>(), name_of(number));
      EXPECT_EQ(byte, number);
    }
    const auto all = bodies.column<int>();
    return {all.begin(), all.end()};
  }

  Numbers dense{"dense"};
  Bodies bodies{"bodies"};
  std::vector<Handle<int>> handles;
  std::vector<Handle<Body>> rows;
};

TEST_F(Packed, TheLastObjectFillsAHole) {
  dense.destroy(handles[1]);
  bodies.destroy(rows[1]);
  EXPECT_THAT(array(), ElementsAre(0, 5, 2, 3, 4));
  EXPECT_THAT(first_column(), ElementsAre(0, 5, 2, 3, 4));
}

TEST_F(Packed, ASpanKeepsWaitingObjectsWithoutTheirHandles) {
  {
    const auto part = dense.span(1, 3);
    dense.destroy_later(handles[2]);
    EXPECT_THAT(std::vector(part.begin(), part.end()), ElementsAre(1, 2));
    EXPECT_EQ(part.handle(0), handles[1]);
    EXPECT_FALSE(part.handle(1));
  }
  dense.flush();
  EXPECT_THAT(array(), ElementsAre(0, 1, 5, 3, 4));
}

TEST_F(Packed, SpansAreClampedAndStartOnACacheLine) {
  EXPECT_EQ(dense.span(4, 100).size(), 2U);
  EXPECT_TRUE(dense.span(100, 200).empty() && dense.span(3, 2).empty() && Numbers().span().empty());
  EXPECT_EQ(bodies.column<2>(1, 3).data(), bodies.column<char>().data() + 1);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(bodies.column<char>().data()) % 64, 0U);
}

TEST_F(Packed, ARowIsLeasedAsAWhole) {
  {
    auto [number, name, byte] = bodies.lease(rows[2]);
    number = 20;
    name = "renamed";
    EXPECT_EQ(byte, 2);
    expect_violation("destroy-under-lease", [&] { bodies.destroy(rows[2]); });
  }
  EXPECT_EQ(bodies.column<0>()[2], 20);
  EXPECT_EQ(bodies.peek(rows[2]).get<1>(), "renamed");
  const auto blank = bodies.create();
  EXPECT_EQ(bodies.lease(blank).get<int>(), 0);
}

TEST_F(Packed, EraseIfAsksAboutEachLiveObjectOnce) {
  dense.destroy_later(handles[3]);
  int asked = 0;
  EXPECT_EQ(dense.erase_if([&](int number) { return ++asked > 0 && number != 2; }), 4U);
  EXPECT_EQ(asked, 5);
  dense.flush();
  EXPECT_THAT(array(), ElementsAre(2));
  EXPECT_EQ(bodies.erase_if([](int number, auto& /*name*/, char /*byte*/) { return number % 2; }),
            3U);
  EXPECT_THAT(first_column(), testing::UnorderedElementsAre(0, 2, 4));
}

TEST_F(Packed, SortIsStableAndKeepsHandlesAndWaitingObjects) {
  const auto odd_first = [](int a, int b) { return a % 2 > b % 2; };
  dense.destroy_later(handles[3]);
  dense.sort(odd_first);
  EXPECT_THAT(array(), ElementsAre(1, 3, 5, 0, 2, 4));
  dense.flush();
  EXPECT_THAT(array(), ElementsAre(1, 4, 5, 0, 2));
  bodies.sort<std::string>(std::greater());
  bodies.sort<0>(odd_first);
  EXPECT_THAT(first_column(), ElementsAre(5, 3, 1, 4, 2, 0));
  Numbers().sort(odd_first);
}

TEST_F(Packed, ASortThatThrowsChangesNothing) {
  EXPECT_ANY_THROW(dense.sort([left = std::make_shared<int>(4)](int a, int b) {
    if (--*left == 0) fail();
    return a > b;
  }));
  dense.destroy(handles[5]);
  EXPECT_EQ(array(), numbers(0, 5));
}

TEST_F(Packed, WhatMovesObjectsIsAViolationUnderAnyLease) {
  dense.destroy_later(handles[0]);
  const Action attempts[] = {
      [&] { dense.destroy(handles[1]); },  [&] { dense.flush(); },
      [&] { dense.sort(std::greater()); }, [&] { dense.erase_if([](int) { return false; }); },
      [&] { dense.allocate(); },           [&] { dense.reserve(1); }};
  const auto attempt_under = [&](const auto& /*lease*/) {
    for (const Action& attempt : attempts) expect_violation("relocation-under-lease", attempt);
  };
  attempt_under(dense.lease(handles[5]));
  attempt_under(dense.span(4, 5));
  attempt_under(dense.each());
  EXPECT_EQ(array(), numbers(0, 6));
}

TEST_F(Packed, EachMayDestroyOnlyItsOwnObjectAndOnlyIfItIsAlone) {
  for ([[maybe_unused]] auto outer : dense.each(0, 1)) {
    expect_violation("relocation-under-lease", [&] { dense.destroy(handles[1]); });
    for ([[maybe_unused]] auto inner : dense.each(0, 1)) {
      expect_violation("relocation-under-lease", [&] { dense.destroy(handles[0]); });
    }
  }
  EXPECT_EQ(array(), numbers(0, 6));
}

TEST_F(Packed, EachMissesNothingThoughAConstructMakesUpForADestroy) {
  const auto promised = dense.allocate();
  std::vector<int> seen;
  for (auto [handle, number] : dense.each()) {
    seen.push_back(number);
    if (handle == handles[0] && dense.destroy(handle)) dense.construct(promised, 9);
  }
  std::erase(seen, 9);
  EXPECT_THAT(seen, testing::UnorderedElementsAreArray(numbers(0, 6)));
}

TEST(PackedObjects, DestroyTheirSiblingsWithDestroyLater) {
  DensePool<Actor> pool{"actors"};
  const auto child = pool.create();
  pool.create(Script{1, [&] { pool.destroy_later(child); }});
  pool.create(Script{2});
  EXPECT_EQ(pool.erase_if([](const Actor& actor) { return actor.number == 1; }), 1U);
  EXPECT_EQ(pool.flush(), 1U);
  EXPECT_EQ(pool.span()[0].number, 2);

  const auto sibling = pool.create();
  const auto rash = pool.create(Script{3, [&] { pool.destroy(sibling); }});
  if (kDebug) {
    EXPECT_DEATH(pool.destroy(rash), "relocation-under-lease.*running a destructor");
  } else {
    pool.destroy(rash);
    EXPECT_FALSE(pool.contains(sibling));
    EXPECT_EQ(pool.flush(), 1U);
  }
}

TEST(PackedObjects, DoNotMoveUnderALeaseThatADestructorKeeps) {
  if (!kDebug) GTEST_SKIP();
  DensePool<Actor> pool{"actors"};
  Lease<Actor> kept;
  Handle<Actor> last;
  const auto first = pool.create(Script{1, [&] { kept = pool.try_lease(last); }});
  last = pool.create();
  EXPECT_DEATH(pool.destroy(first), "relocation-under-lease.*lease opened at");
  pool.destroy(last);
}

TEST(PackedObjects, TakeVariablesBesideListsInBraces) {
  ColumnPool<int, std::string, std::pair<int, int>> rows{"rows"};
  std::string name = "kept";
  EXPECT_EQ(rows.lease(rows.create(name, {1, 2})).get<1>().second, 2);
  EXPECT_EQ(name, "kept");
}

TEST(PackedObjects, MayBeConst) {
  DensePool<const std::unique_ptr<int>> dense{"numbers"};
  ColumnPool<int, const std::string, const int> rows{"rows"};
  for (int i = 0; i < 100; ++i) {
    dense.create(std::make_unique<int>(i));
    rows.create(std::to_string(i), i);
  }
  EXPECT_EQ(dense.erase_if([](const auto& number) { return *number < 99; }), 99U);
  EXPECT_EQ(rows.erase_if([](const auto& /*name*/, int number) { return number < 99; }), 99U);
  EXPECT_EQ(**dense.lease(dense.handles()[0]), 99);
  EXPECT_EQ(rows.lease(rows.handles()[0]).get<std::string>(), "99");
  static_assert(std::is_same_v<decltype(dense.span()[0]), const std::unique_ptr<int>&>);
}

TEST(PackedObjects, AColumnThatThrowsUndoesThoseBeforeIt) {
  const auto token = std::make_shared<int>();
  ColumnPool<Handle32<int>, std::shared_ptr<int>, Actor> pool{"rows"};
  const Handle32<int> kept = pool.create(token, Script{1});
  EXPECT_ANY_THROW(pool.create(token, Script{2, {}, fail}));
  EXPECT_EQ(token.use_count(), 2);
  EXPECT_EQ(pool.column<Actor>().size(), 1U);
  EXPECT_EQ(pool.column<Actor>().handle(0), kept);
}

}  // namespace
}  // namespace tenure::test
