// The longest frame of a game with a million live objects. Run it with and without capture=off.
#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include <algorithm>
#include <ctime>
#include <random>

#include "contenders.hpp"
#include "tenure/timeline.hpp"

namespace {

double milliseconds(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) / 1e6;
}

// How often this thread has blocked.
long waits() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

// On a busy machine the longest frame is the scheduler's doing. CPU time and waits are not.
void frames(benchmark::State& state) {
  tenure::Pool<Object<64>> pool{"objects"};
  std::vector<tenure::Handle<Object<64>>> handles(1'000'000);
  for (auto& handle : handles) handle = pool.create();

  std::mt19937 random(1);
  double longest = 0;
  double longest_cpu = 0;
  const long waits_before = waits();
  for ([[maybe_unused]] auto iteration : state) {
    const double began = milliseconds(CLOCK_MONOTONIC);
    const double cpu_began = milliseconds(CLOCK_THREAD_CPUTIME_ID);
    for (int i = 0; i < 1000; ++i) {
      auto& handle = handles[random() % handles.size()];
      pool.destroy(handle);
      handle = pool.create();
      ++pool.lease(handles[random() % handles.size()])->words[0];
    }
    tenure::frame();
    longest = std::max(longest, milliseconds(CLOCK_MONOTONIC) - began);
    longest_cpu = std::max(longest_cpu, milliseconds(CLOCK_THREAD_CPUTIME_ID) - cpu_began);
  }
  state.counters["longest_ms"] = longest;
  state.counters["longest_cpu_ms"] = longest_cpu;
  state.counters["waits"] = static_cast<double>(waits() - waits_before);
}
BENCHMARK(frames)->Iterations(5'000);

}  // namespace
