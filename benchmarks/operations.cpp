// Each operation on each contender. A benchmark is named operation/contender/object bytes/objects,
// and its items are single operations.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <random>
#include <string>

#include "contenders.hpp"

namespace {

using benchmark::State;

// A contender, the handles of its objects, and a random order in which to take them. The loops use
// plain pointers, as a vector's operator[] would be much of the cost at -O0.
template <class Contender>
class World {
 public:
  using Handle = typename Contender::Handle;

  explicit World(const State& state)
      : count_(static_cast<std::uint32_t>(state.range(0))),
        contender_(count_),
        handles_(count_),
        order_(count_) {
    std::iota(order_.begin(), order_.end(), 0U);
    std::shuffle(order_.begin(), order_.end(), std::mt19937(1));
  }
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World() {
    for (const Handle handle : handles_) contender_.destroy(handle);
  }

  void fill() {
    Handle* handles = handles_.data();
    for (std::uint32_t i = 0, count = count_; i < count; ++i)
      handles[i] = contender_.create(value_);
  }

  void drain() {
    Handle* handles = handles_.data();
    for (const std::uint32_t *at = order_.data(), *end = at + count_; at != end; ++at) {
      contender_.destroy(handles[*at]);
    }
  }

  void churn() {
    Handle* handles = handles_.data();
    for (const std::uint32_t *at = order_.data(), *end = at + count_; at != end; ++at) {
      replace(handles[*at]);
    }
  }

  // Every replacement descends `kDepth` calls, along one of `paths` ways, taken at random.
  void churn_from_depth(std::uint32_t paths) {
    Handle* handles = handles_.data();
    for (const std::uint32_t *at = order_.data(), *end = at + count_; at != end; ++at) {
      descend<kDepth, 0>(handles[*at], *at % paths);
    }
  }

  std::uint64_t look_up() {
    const Handle* handles = handles_.data();
    std::uint64_t total = 0;
    for (const std::uint32_t *at = order_.data(), *end = at + count_; at != end; ++at) {
      total += contender_.read(handles[*at]);
    }
    return total;
  }

  void drop_half() {
    std::vector<Handle> kept;
    for (std::uint32_t i = 0; i < count_; ++i) {
      order_[i] % 2 == 0 ? kept.push_back(handles_[i]) : contender_.destroy(handles_[i]);
    }
    handles_ = kept;
  }

  std::uint64_t iterate() { return contender_.sum(handles_); }
  std::int64_t size() const { return static_cast<std::int64_t>(handles_.size()); }

 private:
  static constexpr int kDepth = 12;

  TENURE_INLINE void replace(Handle& handle) {
    contender_.destroy(handle);
    handle = contender_.create(value_);
  }

  // Each bit of `path` picks one of a level's two functions. The frames do no other work.
  template <int Depth, int Side>
  __attribute__((noinline)) void descend(Handle& handle, std::uint32_t path) {
    if constexpr (Depth == 1) {
      replace(handle);
    } else if (path % 2 == 0) {
      descend<Depth - 1, 0>(handle, path / 2);
    } else {
      descend<Depth - 1, 1>(handle, path / 2);
    }
    __asm__ volatile("" : : "i"(Side));  // so that it is no tail call, and the two stay two
  }

  std::uint32_t count_;
  typename Contender::Value value_{{1}};
  Contender contender_;
  std::vector<Handle> handles_;
  std::vector<std::uint32_t> order_;
};

// Runs `step` again and again on a full world.
template <class Contender, class Step>
void repeat(State& state, Step step) {
  World<Contender> world(state);
  world.fill();
  for ([[maybe_unused]] auto iteration : state) step(world);
  state.SetItemsProcessed(state.iterations() * world.size());
}

template <class Work>
void untimed(State& state, Work work) {
  state.PauseTiming();
  work();
  state.ResumeTiming();
}

template <class Contender>
void first_fill(State& state) {
  std::optional<World<Contender>> world;
  for ([[maybe_unused]] auto iteration : state) {
    untimed(state, [&] { world.emplace(state); });
    world->fill();
  }
  state.SetItemsProcessed(state.iterations() * state.range(0));
}

template <class Contender>
void refill(State& state) {
  repeat<Contender>(state, [&](auto& world) {
    untimed(state, [&] { world.drain(); });
    world.fill();
  });
}

template <class Contender>
void destroy(State& state) {
  repeat<Contender>(state, [&](auto& world) {
    world.drain();
    untimed(state, [&] { world.fill(); });
  });
}

template <class Contender>
void churn(State& state) {
  repeat<Contender>(state, [](auto& world) { world.churn(); });
}

template <class Contender>
void lookup(State& state) {
  repeat<Contender>(state, [](auto& world) { benchmark::DoNotOptimize(world.look_up()); });
}

template <class Contender>
void iterate(State& state) {
  World<Contender> world(state);
  world.fill();
  world.drop_half();
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(world.iterate());
  state.SetItemsProcessed(state.iterations() * world.size());
}

void deep_churn(State& state) {
  const auto paths = static_cast<std::uint32_t>(state.range(1));
  repeat<InPool<Object<64>>>(state, [&](auto& world) { world.churn_from_depth(paths); });
}
BENCHMARK(deep_churn)->ArgsProduct({{100'000}, {1, 20, 2048}});

template <template <class> class Kind, std::size_t Bytes>
void add_operations() {
  using Contender = Kind<Object<Bytes>>;
  const auto add = [](const std::string& operation, void (*run)(State&)) {
    const std::string name = operation + "/" + Contender::kName + "/" + std::to_string(Bytes);
    auto* added = benchmark::RegisterBenchmark(name.c_str(), run)->Arg(100'000);
    if (Bytes == 64) added->Arg(1'000)->Arg(1'000'000);
  };
  add("first_fill", first_fill<Contender>);
  add("refill", refill<Contender>);
  add("destroy", destroy<Contender>);
  add("churn", churn<Contender>);
  add("lookup", lookup<Contender>);
  add("iterate", iterate<Contender>);
}

template <std::size_t Bytes>
bool add_contenders() {
  add_operations<InPool, Bytes>();
  if constexpr (TENURE_TRACKING == 0) {
    add_operations<OnFloor, Bytes>();
    add_operations<OnHeap, Bytes>();
  }
  return true;
}

const bool added = add_contenders<8>() && add_contenders<64>() && add_contenders<512>();

}  // namespace
