// What it costs to know where each object came from: PROGRAM WAY STACKS ORDER THREADS PASSES.
//
// A pass replaces each of 100,000 objects once, 12 frames deep. The way "new" is what the heap
// tools are run on.
#include <barrier>
#include <thread>

#include "measure.hpp"
#include "tenure/memory.hpp"
#include "tenure/pool.hpp"
#include "tenure/timeline.hpp"
#include "tenure/tracker.hpp"

namespace {

constexpr std::size_t kLive = 100'000;  // on all threads together
constexpr std::size_t kPairsInFrame = 1000;
constexpr int kDepth = 12;

using Object = Plain<64>;
constexpr Object kValue{{1}};

struct InPool {
  BENCH_INLINE tenure::Handle<Object> create() { return pool.create(kValue); }
  BENCH_INLINE void destroy(tenure::Handle<Object> handle) { pool.destroy(handle); }
  tenure::Pool<Object> pool{"objects"};
};

// The other ways all get their memory as this one does.
struct OnHeap {
  BENCH_INLINE static Object* create() { return new Object(kValue); }
  BENCH_INLINE static void destroy(Object* object) { delete object; }
};

struct WithTracker {
  BENCH_INLINE Object* create() const {
    Object* object = OnHeap::create();
    tracker.created(object, sizeof *object);
    return object;
  }
  BENCH_INLINE void destroy(Object* object) const {
    tracker.destroyed(object);
    OnHeap::destroy(object);
  }
  tenure::Tracker tracker{"objects"};
};

struct WithC {
  BENCH_INLINE Object* create() const {
    Object* object = OnHeap::create();
    TENURE_CREATED(tracker, object, sizeof *object);
    return object;
  }
  BENCH_INLINE void destroy(Object* object) const {
    TENURE_DESTROYED(tracker, object);
    OnHeap::destroy(object);
  }
  tenure_tracker* tracker = tenure_tracker_open("objects");
};

struct WithResource {
  BENCH_INLINE Object* create() { return new (resource.allocate(sizeof(Object))) Object(kValue); }
  BENCH_INLINE void destroy(Object* object) { resource.deallocate(object, sizeof *object); }
  tenure::TrackedResource resource{"objects", std::pmr::new_delete_resource()};
};

struct WithAllocator {
  BENCH_INLINE Object* create() { return new (allocator.allocate(1)) Object(kValue); }
  BENCH_INLINE void destroy(Object* object) { allocator.deallocate(object, 1); }
  tenure::TrackedAllocator<Object> allocator{"objects"};
};

// One thread's objects.
template <class Way>
class Share {
 public:
  Share(Way& way, std::size_t count, std::uint32_t stacks, bool random) : way_(way) {
    std::mt19937 paths(2);
    for (const std::uint32_t victim : shuffled(count)) {
      steps_.push_back({random ? victim : static_cast<std::uint32_t>(steps_.size()),
                        static_cast<std::uint32_t>(paths() % stacks)});
      handles_.push_back(way_.create());
    }
  }
  Share(const Share&) = delete;
  Share& operator=(const Share&) = delete;
  ~Share() {
    for (const Handle handle : handles_) way_.destroy(handle);
  }

  void pass(bool ends_frames) {
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      Handle& handle = handles_[steps_[i].victim];
      descend<kDepth>(steps_[i].path, [&way = way_, &handle] {
        way.destroy(handle);
        handle = way.create();
      });
      if (ends_frames && i % kPairsInFrame == 0) tenure::frame();
    }
  }

 private:
  using Handle = decltype(std::declval<Way>().create());
  struct Step {
    std::uint32_t victim, path;
  };

  Way& way_;
  std::vector<Handle> handles_;
  std::vector<Step> steps_;
};

template <class Way>
void time_pairs(Arguments& arguments) {
  const std::uint32_t stacks = arguments.number();
  const bool random = arguments.word() == "random";
  const std::uint32_t threads = arguments.number();
  const std::uint32_t passes = arguments.number();

  Way way;
  std::barrier meeting(threads);
  std::vector<std::jthread> others;
  while (others.size() + 1 < threads) {
    others.emplace_back([&] {
      Share share(way, kLive / threads, stacks, random);
      for (std::uint32_t pass = 0; pass < passes; ++pass) {
        meeting.arrive_and_wait();
        share.pass(false);
        meeting.arrive_and_wait();
      }
    });
  }
  Share share(way, kLive / threads, stacks, random);
  for (std::uint32_t pass = 0; pass < passes; ++pass) {
    measure_wall("pair_wall", kLive, [&] {
      meeting.arrive_and_wait();
      measure("pair", kLive / threads, [&] { share.pass(true); });
      meeting.arrive_and_wait();
    });
  }
}

}  // namespace

int main(int /*count*/, char** words) {
  Arguments(words).choose({{"new", time_pairs<OnHeap>},
                           {"Pool", time_pairs<InPool>},
                           {"Tracker", time_pairs<WithTracker>},
                           {"tenure.h", time_pairs<WithC>},
                           {"TrackedResource", time_pairs<WithResource>},
                           {"TrackedAllocator", time_pairs<WithAllocator>}});
}
