// What is special to the packed, shared and concurrent pools and to HandleMap, each beside what a
// program would otherwise use: PROGRAM CASE COUNT.
#include <malloc.h>

#include <barrier>
#include <memory>
#include <mutex>
#include <thread>

#include "measure.hpp"
#include "tenure/concurrent_pool.hpp"
#include "tenure/dense_pool.hpp"
#include "tenure/handle_map.hpp"
#include "tenure/shared_pool.hpp"

namespace {

constexpr int kPasses = 5;

struct Particle {
  void move() {
    x += dx;
    y += dy;
  }
  float x = 0, y = 0, dx = 1, dy = 2;
};

void loops(Arguments& arguments) {
  const std::uint32_t count = arguments.number();
  std::vector<Particle> vector(count);
  tenure::DensePool<Particle> dense{"dense"};
  tenure::ColumnPool<Particle, Particle, Plain<64>> columns{"columns"};
  for (const Particle& particle : vector) {
    (void)dense.create(particle);
    (void)columns.create(particle, Plain<64>{});
  }
  const auto move_all = [](auto&& particles) {
    for (Particle& particle : particles) particle.move();
  };
  // Each runs several times over, so that each finds its own array in the cache.
  const auto time = [&](const char* name, auto loop) {
    for (int pass = 0; pass < kPasses; ++pass) measure(name, count, loop);
  };
  for (int pass = 0; pass < kPasses; ++pass) {
    time("vector", [&] { move_all(vector); });
    time("span", [&] { move_all(dense.span()); });
    time("column", [&] { move_all(columns.column<Particle>()); });
    time("each", [&] {
      for (auto [handle, particle] : dense.each()) particle.move();
    });
  }
  require(columns.column<Particle>()[0].x == vector[0].x && dense.span()[0].x == 2 * vector[0].x,
          "the same movement");
}

void side_data(Arguments& arguments) {
  const std::vector<std::uint32_t> order = shuffled(arguments.number());
  tenure::Pool<int> pool{"keys"};
  tenure::HandleMap<tenure::Handle<int>, std::uint64_t> map;
  const std::vector<std::uint64_t> array(order.size(), 1);
  std::vector<tenure::Handle<int>> keys(order.size());
  for (const std::uint32_t at : order) map[keys[at] = pool.create()] = 1;
  const auto time = [&](const char* name, auto read) {
    for (int pass = 0; pass < kPasses; ++pass) {
      measure(name, keys.size(), [&] {
        std::uint64_t total = 0;
        for (const auto key : keys) total += read(key);
        require(total == keys.size(), "every value to be found");
      });
    }
  };
  time("array", [&](auto key) { return array[key.index()]; });
  time("map", [&](auto key) {
    const std::uint64_t* value = map.find(key);
    return value != nullptr ? *value : 0;
  });
}

struct Pair {
  int first, second;
};

// Makes the objects, drops them, and calls `finish`. The heap is warm from the second pass on.
// malloc and shared_ptr do without atomic operations until a program starts its first thread.
template <class Make, class Finish>
void time_lives(Arguments& arguments, Make make, Finish finish) {
  std::vector<decltype(make())> owners(arguments.number());
  for (const char* name : {"life", "life_threaded"}) {
    for (int pass = 0; pass < kPasses; ++pass) {
      measure(name, owners.size(), [&] {
        for (auto& owner : owners) owner = make();
        for (auto& owner : owners) owner.reset();
        finish(owners.size());
      });
    }
    std::thread([] {}).join();
  }
}

void lives_with_new(Arguments& arguments) {
  const auto make = [] { return std::make_unique<Pair>(Pair{1, 2}); };
  time_lives(arguments, make, [](std::size_t /*count*/) {});
}

void lives_with_make_shared(Arguments& arguments) {
  const auto make = [] { return std::make_shared<Pair>(Pair{1, 2}); };
  time_lives(arguments, make, [](std::size_t /*count*/) {});
}

void lives_in_pool(Arguments& arguments) {
  tenure::SharedPool<Pair> pool{"pairs"};
  const auto collect = [&](std::size_t count) { require(pool.collect() == count, "all to die"); };
  const auto make = [&] { return pool.create(1, 2); };
  time_lives(arguments, make, collect);
  report("ref_bytes", sizeof(tenure::Ref<Pair>));
}

void no_garbage(Arguments& arguments) {
  constexpr std::size_t kCalls = 10'000;
  tenure::SharedPool<Pair> pool{"pairs"};
  std::vector<tenure::Ref<Pair>> refs(arguments.number());
  for (auto& ref : refs) ref = pool.create();
  for (int pass = 0; pass < kPasses; ++pass) {
    measure("collect", kCalls, [&] {
      for (std::size_t i = 0; i < kCalls; ++i) require(pool.collect() == 0, "no garbage");
    });
  }
}

// Calls `job` with each number below `threads`, on so many threads.
template <class Job>
void on_threads(std::size_t threads, const Job& job) {
  std::vector<std::jthread> others;
  for (std::size_t thread = 1; thread < threads; ++thread) others.emplace_back(job, thread);
  job(0);
}

// About a microsecond of arithmetic.
struct Costly {
  ~Costly() {
    for (int i = 0; i < 1000; ++i) __asm__ volatile("" : "+r"(state = state * 3 + 1));
  }
  std::uint64_t state = 0;
};

void costly_garbage(Arguments& arguments) {
  const std::uint32_t count = arguments.number();
  tenure::SharedPool<Costly> pool{"costly"};
  const auto parallel_for = [](std::size_t jobs, const auto& job) {
    on_threads(2, [&](std::size_t half) {
      for (std::size_t i = jobs * half / 2; i < jobs * (half + 1) / 2; ++i) job(i);
    });
  };
  const auto time = [&](const char* name, auto collect) {
    for (std::uint32_t i = 0; i < count; ++i) pool.create().reset();
    measure_wall(name, count, [&] { require(collect() == count, "all to die"); });
  };
  for (int pass = 0; pass < kPasses; ++pass) {
    time("one", [&] { return pool.collect(); });
    time("two", [&] { return pool.collect({}, parallel_for); });
  }
}

using Job = Plain<64>;

struct Concurrent {
  tenure::Handle<Job> create() { return pool.create({{1}}); }
  std::uint64_t read(tenure::Handle<Job> handle) { return pool.lease(handle)->words[0]; }
  void destroy(tenure::Handle<Job> handle) { pool.destroy_later(handle); }
  void sync() { pool.flush(); }

  tenure::ConcurrentPool<Job> pool{"jobs", 1 << 16};
};

// With the mutex it can destroy at once, and so has nothing to flush.
struct Locked {
  tenure::Handle<Job> create() {
    const std::lock_guard lock(mutex);
    return pool.create({{1}});
  }
  std::uint64_t read(tenure::Handle<Job> handle) {
    const std::lock_guard lock(mutex);
    return pool.lease(handle)->words[0];
  }
  void destroy(tenure::Handle<Job> handle) {
    const std::lock_guard lock(mutex);
    pool.destroy(handle);
  }
  static void sync() {}

  std::mutex mutex;
  tenure::FixedPool<Job> pool{"jobs", 1 << 16};
};

// In a frame each of two threads creates its jobs, leases each so many times, and destroys them.
template <class Jobs>
void two_threads(Arguments& arguments) {
  constexpr std::size_t kJobs = 10'000;
  constexpr std::size_t kFrames = 10;
  const std::uint32_t leases = arguments.number();
  Jobs jobs;
  std::barrier frame(2, [&]() noexcept { jobs.sync(); });
  const auto work = [&](std::size_t /*thread*/) {
    std::vector<tenure::Handle<Job>> handles(kJobs);
    for (std::size_t i = 0; i < kFrames; ++i) {
      std::uint64_t total = 0;
      for (auto& handle : handles) handle = jobs.create();
      for (std::uint32_t lease = 0; lease < leases; ++lease) {
        for (const auto handle : handles) total += jobs.read(handle);
      }
      for (const auto handle : handles) jobs.destroy(handle);
      require(total == leases * kJobs, "every job to be found");
      frame.arrive_and_wait();
    }
  };
  for (int pass = 0; pass < kPasses; ++pass) {
    measure_wall("job", 2 * kFrames * kJobs, [&] { on_threads(2, work); });
  }
}

double heap_bytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd);
}

template <class Pool>
void memory(Arguments& arguments) {
  std::vector<decltype(std::declval<Pool>().create())> names(arguments.number());
  const double before = heap_bytes();
  Pool pool{"pairs"};
  const double empty = heap_bytes();
  for (auto& name : names) name = pool.create();
  report("slot", (heap_bytes() - before) / static_cast<double>(pool.capacity()) - sizeof(Pair));
  report("empty", empty - before);
}

}  // namespace

int main(int /*count*/, char** words) {
  Arguments(words).choose({{"loops", loops},
                           {"side_data", side_data},
                           {"new", lives_with_new},
                           {"make_shared", lives_with_make_shared},
                           {"SharedPool", lives_in_pool},
                           {"no_garbage", no_garbage},
                           {"costly_garbage", costly_garbage},
                           {"ConcurrentPool", two_threads<Concurrent>},
                           {"mutex", two_threads<Locked>},
                           {"memory", memory<tenure::Pool<Pair>>},
                           {"shared_memory", memory<tenure::SharedPool<Pair>>}});
}
