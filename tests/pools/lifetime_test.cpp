// When pools construct, move and destruct objects, and what those may do meanwhile. Built in both
// modes.
#include <gmock/gmock.h>

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <stdexcept>

#include "tenure/pool.hpp"

namespace tenure {
namespace {

using testing::ElementsAre;
using Action = std::function<void()>;

// Runs what it is given, in its constructor and its destructor.
class Actor {
 public:
  explicit Actor(Action at_death = {}, const Action& at_birth = {})
      : at_death_(std::move(at_death)) {
    if (at_birth) at_birth();
  }
  Actor(Actor&& other) noexcept : at_death_(std::exchange(other.at_death_, {})) {}
  ~Actor() {
    if (at_death_) at_death_();
  }

 private:
  Action at_death_;
};

void fail() { throw std::runtime_error("failed"); }

class Lifetime : public testing::Test {
 protected:
  Action log(int number) {
    return [this, number] { deaths.push_back(number); };
  }

  std::vector<int> deaths;
  std::vector<Handle<Actor>> handles;
  Pool<Actor> growing{"growing"};
  FixedPool<Actor> fixed{"fixed", 8};
};

TEST_F(Lifetime, EachObjectIsDestructedOnce) {
  for (int i = 0; i < 40; ++i) handles.push_back(growing.create(log(i)));
  EXPECT_THAT(deaths, ElementsAre());
  growing.destroy(handles[7]);
  growing.destroy_later(handles[8], 100);
  EXPECT_THAT(deaths, ElementsAre(7));
  growing = Pool<Actor>{};
  EXPECT_EQ(std::set(deaths.begin(), deaths.end()).size(), 40U);
  EXPECT_EQ(deaths.size(), 40U);
}

TEST_F(Lifetime, DestroyLaterKillsTheHandleAndKeepsTheLeaseAndTheSlot) {
  FixedPool<std::string> pool{"strings", 1};
  const auto handle = pool.create(100, 'x');
  {
    const auto lease = pool.lease(handle);
    EXPECT_TRUE(pool.destroy_later(handle));
    EXPECT_FALSE(pool.contains(handle));
    EXPECT_EQ(*lease, std::string(100, 'x'));
  }
  EXPECT_FALSE(pool.try_create());
  EXPECT_EQ(pool.flush(), 1U);
  EXPECT_TRUE(pool.try_create());
}

TEST_F(Lifetime, FlushGoesByFenceAndThenByRequest) {
  int number = 0;
  for (const std::uint64_t fence : {30U, 10U, 20U, 10U, 0U, 99U}) {
    growing.destroy_later(growing.create(log(number++)), fence);
  }
  growing.clear();
  for (int i = 0; i < 100; ++i) growing.create();  // the waiting objects move too
  EXPECT_EQ(growing.flush(9), 1U);
  EXPECT_EQ(growing.flush(20), 3U);
  EXPECT_THAT(deaths, ElementsAre(4, 1, 3, 2));
  EXPECT_EQ(growing.flush(), 2U);
}

TEST_F(Lifetime, AFlushTakesWhatItsDestructorsLeaveForIt) {
  const auto child = growing.create(log(1));
  const auto later = growing.create(log(2));
  growing.destroy_later(growing.create([&] {
    growing.destroy_later(child, 5);
    growing.destroy_later(later, 6);
  }));
  EXPECT_EQ(growing.flush(5), 2U);
  EXPECT_THAT(deaths, ElementsAre(1));
}

TEST_F(Lifetime, ADestructorMayDestroyOthersAndFindsItselfDead) {
  handles.push_back(growing.create([&] { EXPECT_FALSE(growing.destroy(handles[1])); }));
  handles.push_back(growing.create([&] {
    EXPECT_FALSE(growing.contains(handles[1]));
    EXPECT_FALSE(growing.destroy(handles[1]));
    EXPECT_TRUE(growing.destroy(handles[0]));
  }));
  EXPECT_TRUE(growing.destroy(handles[1]));
  EXPECT_TRUE(growing.empty());
}

TEST_F(Lifetime, ClearAndTeardownShowDestructorsNoHalfDeadSibling) {
  const auto look_around = [&] {
    for (const auto sibling : handles) {
      EXPECT_FALSE(growing.try_lease(sibling));
      EXPECT_FALSE(growing.destroy(sibling));
      EXPECT_FALSE(growing.destroy_later(sibling));
    }
    deaths.push_back(0);
  };
  for (int i = 0; i < 3; ++i) handles.push_back(growing.create(look_around));
  growing.clear();
  for (auto& handle : handles) handle = growing.create(look_around);
  growing.destroy_later(growing.create(look_around));
  growing = Pool<Actor>{};
  EXPECT_EQ(deaths.size(), 7U);
}

TEST_F(Lifetime, WhatClearKilledStaysQuietThoughItsSlotIsReused) {
  const auto first = fixed.create();
  fixed.create([&] {
    fixed.destroy(fixed.create());
    EXPECT_FALSE(fixed.destroy(first));
    fixed.create([&] { deaths.push_back(fixed.destroy(first) ? 1 : 0); });
  });
  fixed.clear();
  EXPECT_TRUE(fixed.empty());
  EXPECT_THAT(deaths, ElementsAre(0));
}

TEST_F(Lifetime, ADestructorMayClearItsPool) {
  fixed.create(log(0));
  const auto handle = fixed.create([&] { fixed.clear(); });
  fixed.create([&] { fixed.clear(); });
  fixed.create(log(3));
  fixed.destroy(handle);
  EXPECT_THAT(deaths, ElementsAre(0, 3));
}

TEST_F(Lifetime, ClearingALongChainOfOwnersDoesNotRecurse) {
  for (std::size_t i = 0; i < 100'000; ++i) {
    handles.push_back(growing.create([this, i] { growing.destroy(handles[i + 1]); }));
  }
  handles.push_back(growing.create(log(1)));
  growing.clear();
  EXPECT_THAT(deaths, ElementsAre(1));
}

TEST_F(Lifetime, AConstructorMayCreateInAFixedPoolWhereItIsNotYetVisible) {
  const auto parent = fixed.create(Action{}, [&] {
    while (const auto child = fixed.try_create()) handles.push_back(child);
    EXPECT_EQ(fixed.handles().size(), 7U);
  });
  EXPECT_EQ(handles.size(), 7U);
  EXPECT_THAT(handles, testing::Not(testing::Contains(parent)));
  EXPECT_EQ(fixed.size(), 8U);
}

TEST_F(Lifetime, AConstructorCannotGrowTheArrayUnderItself) {
  const Action grow = [&] { growing.reserve(1000); };
  EXPECT_DEATH(growing.create(Action{}, grow), "relocation-under-lease in pool \"growing\"");
  EXPECT_DEATH(growing.destroy(growing.create(grow)), "relocation-under-lease in pool \"growing\"");
}

TEST_F(Lifetime, AConstructorThatThrowsLeavesThePoolAsItWas) {
  const auto play = [](bool with_failures) {
    Pool<Actor> pool{"actors", {.seed = 1}};
    std::vector<Handle<Actor>> issued;
    for (std::size_t i = 0; i < 200; ++i) {
      if (with_failures) {
        EXPECT_THROW(pool.create(Action{}, fail), std::runtime_error);
      }
      issued.push_back(pool.create());
      if (i % 3 == 2) pool.destroy(issued[i / 3]);
    }
    return std::tuple(issued, pool.size(), pool.stats().peak);
  };
  EXPECT_EQ(play(true), play(false));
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

// Has the two functions of a std::pmr::memory_resource.
struct Heap {
  void* allocate(std::size_t bytes, std::size_t alignment) {
    if (allowed-- <= 0) return nullptr;
    void* block = ::operator new(bytes, std::align_val_t(alignment));
    blocks[block] = {bytes, alignment};
    return block;
  }
  void deallocate(void* block, std::size_t bytes, std::size_t alignment) {
    EXPECT_EQ(blocks.at(block), std::pair(bytes, alignment));
    blocks.erase(block);
    ::operator delete(block, std::align_val_t(alignment));
  }

  int allowed = 1000;
  std::map<void*, std::pair<std::size_t, std::size_t>> blocks;
};

TEST(Allocator, GivesAllTheMemoryAndGetsItBack) {
  Heap heap;
  {
    Pool<Actor> pool{"actors", {.allocator = &heap}};
    EXPECT_EQ(heap.blocks.size(), 0U);
    for (int i = 0; i < 100; ++i) pool.destroy_later(pool.create());
    EXPECT_EQ(heap.blocks.size(), 3U);
  }
  EXPECT_EQ(heap.blocks.size(), 0U);
}

TEST(Allocator, ThatReturnsNullExhaustsThePool) {
  Heap heap;
  Pool<Actor> pool{"actors", {.allocator = &heap}};
  pool.reserve(1);
  const auto handle = pool.create();
  heap.allowed = 1;
  EXPECT_FALSE(pool.try_create());
  EXPECT_DEATH(pool.create(), "pool-exhausted in pool \"actors\".*memory");
  EXPECT_TRUE(pool.contains(handle));
  heap.allowed = 2;
  EXPECT_TRUE(pool.try_create());
}

}  // namespace
}  // namespace tenure
