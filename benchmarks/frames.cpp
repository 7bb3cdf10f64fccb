// The longest frame of a game with a million live objects. Run it with and without capture=off.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <random>

#include "contenders.hpp"
#include "tenure/timeline.hpp"

namespace {

void frames(benchmark::State& state) {
  using Clock = std::chrono::steady_clock;
  tenure::Pool<Object<64>> pool{"objects"};
  std::vector<tenure::Handle<Object<64>>> handles(1'000'000);
  for (auto& handle : handles) handle = pool.create();

  std::mt19937 random(1);
  std::chrono::duration<double, std::milli> longest{};
  for ([[maybe_unused]] auto iteration : state) {
    const Clock::time_point began = Clock::now();
    for (int i = 0; i < 1000; ++i) {
      auto& handle = handles[random() % handles.size()];
      pool.destroy(handle);
      handle = pool.create();
      ++pool.lease(handles[random() % handles.size()])->words[0];
    }
    tenure::frame();
    longest = std::max<decltype(longest)>(longest, Clock::now() - began);
  }
  state.counters["longest_ms"] = longest.count();
}
BENCHMARK(frames)->Iterations(5'000);

}  // namespace
