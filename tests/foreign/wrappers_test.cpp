// What the wrappers and the Tracker do in both modes.
#include <gmock/gmock.h>

#include <deque>
#include <list>
#include <map>
#include <random>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "tenure/memory.hpp"
#include "tenure/tracker.hpp"

namespace tenure {
namespace {

struct alignas(256) Wide {
  int value;
};

struct Counting : std::pmr::memory_resource {
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    held += bytes;
    return std::pmr::new_delete_resource()->allocate(bytes, alignment);
  }
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
    held -= bytes;
    std::pmr::new_delete_resource()->deallocate(block, bytes, alignment);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::size_t held = 0;
};

template <class Allocator>
void use_containers(const Allocator& allocator) {
  using Traits = std::allocator_traits<Allocator>;
  using Pairs = typename Traits::template rebind_alloc<std::pair<const int, int>>;
  std::vector<Wide, typename Traits::template rebind_alloc<Wide>> wide(allocator);
  std::list<int, Allocator> list(allocator);
  std::deque<int, Allocator> deque(allocator);
  std::map<int, int, std::less<>, Pairs> map(allocator);
  std::unordered_map<int, int, std::hash<int>, std::equal_to<>, Pairs> hashed(allocator);
  for (int i = 0; i < 300; ++i) {
    wide.push_back({i});
    ASSERT_EQ(reinterpret_cast<std::uintptr_t>(wide.data()) % alignof(Wide), 0);
    list.push_back(map[i] = hashed[i] = deque.emplace_front(i));
  }
  std::list<int, Allocator> other(allocator);
  other.splice(other.end(), list);
  list = other;
  other = std::move(list);
  EXPECT_EQ(other.back() + map[299] + hashed[299] + deque[0] + wide[299].value, 5 * 299);
  EXPECT_EQ(std::allocate_shared<Wide>(allocator, Wide{7})->value, 7);
}

TEST(TrackedResource, ServesContainersAndGivesEverythingBack) {
  Counting upstream;
  TrackedResource tracked{"frame", &upstream};
  use_containers(std::pmr::polymorphic_allocator<int>(&tracked));
  EXPECT_EQ(upstream.held, 0);
  void* block = tracked.allocate(0, 1);
  EXPECT_EQ(upstream.held != 0, TENURE_TRACKING);
  tracked.deallocate(block, 0, 1);
}

TEST(TrackedResource, AlignsToAHugePage) {
  constexpr std::size_t huge_page = 2 << 20;
  TrackedResource tracked{"pages"};
  void* block = tracked.allocate(huge_page, huge_page);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(block) % huge_page, 0);
  tracked.deallocate(block, huge_page, huge_page);
}

TEST(TrackedResource, AContainerMayOutliveARelease) {
  Counting upstream;
  TrackedResource tracked{"frame", &upstream};
  {
    const std::pmr::vector<int> numbers({1, 2, 3}, &tracked);
    tracked.release();
    tracked.release();
  }
  EXPECT_EQ(upstream.held, 0);
}

TEST(TrackedAllocator, ServesContainersOverAnyUpstream) {
  use_containers(TrackedAllocator<int>{"nodes"});
  Counting upstream;
  use_containers(TrackedAllocator<int, std::pmr::polymorphic_allocator<int>>{"nodes", &upstream});
  EXPECT_EQ(upstream.held, 0);
}

TEST(TrackedAllocator, LetsItsUpstreamConstructAndChooseForCopies) {
  using String = std::pmr::string;
  using Strings = TrackedAllocator<String, std::pmr::polymorphic_allocator<String>>;
  Counting upstream;
  const std::vector<String, Strings> strings(1, Strings{"strings", &upstream});
  EXPECT_EQ(strings[0].get_allocator().resource(), &upstream);
  EXPECT_EQ(std::vector(strings).get_allocator().upstream().resource(),
            std::pmr::get_default_resource());
}

TEST(TrackedAllocator, GoesWithItsBlocksAndOutlivesItsFirstCopy) {
  using Numbers = std::vector<int, TrackedAllocator<int>>;
  Numbers first({1}, TrackedAllocator<int>{"first"});
  Numbers second({2, 3}, TrackedAllocator<int>{"second"});
  first.swap(second);
  second = first;
  first = Numbers{4};
  EXPECT_THAT(second, testing::ElementsAre(2, 3));
  EXPECT_EQ(TrackedAllocator<int>{"second"}, second.get_allocator());
  EXPECT_THROW(TrackedAllocator<int>{"huge"}.allocate(SIZE_MAX / 2), std::bad_alloc);
}

TEST(Tracker, CountsIdsThatItDoesNotKnow) {
  Tracker first{"ids"};
  first.created(0);
  first.created(~std::uint64_t{0}, 64);
  first.created(&first);
  const Tracker tracker = std::move(first);
  tracker.destroyed(0);
  tracker.created(0);
  EXPECT_EQ(tracker.stats().unknown, 0);
  tracker.created(0);
  tracker.used(7);
  tracker.destroyed(7);
  EXPECT_EQ(tracker.stats().live, TENURE_TRACKING ? 3 : 0);
  EXPECT_EQ(tracker.stats().unknown, TENURE_TRACKING ? 3 : 0);
  tracker.cleared();
  EXPECT_EQ(tracker.stats().live, 0);
}

TEST(Tracker, AgreesWithASetOfManyIds) {
  const Tracker tracker{"ids"};
  std::set<std::uint64_t> live;
  std::uint64_t unknown = 0;
  std::mt19937_64 random(1);
  for (int i = 1; i <= 100'000; ++i) {
    const std::uint64_t id = random() % 5000;
    const bool creates = random() % 2 == 0;
    creates ? tracker.created(id) : tracker.destroyed(id);
    if (creates ? !live.insert(id).second : live.erase(id) == 0) ++unknown;
    if (i % 30'000 != 0) continue;
    tracker.cleared();
    live.clear();
  }
  EXPECT_EQ(tracker.stats().live, TENURE_TRACKING ? live.size() : 0);
  EXPECT_EQ(tracker.stats().unknown, TENURE_TRACKING ? unknown : 0);
}

static_assert(TENURE_TRACKING ||
              (std::is_empty_v<Tracker> && std::is_empty_v<TrackedAllocator<int>>));

}  // namespace
}  // namespace tenure
