// The operations that every container is timed on: PROGRAM CONTENDER OBJECT COUNT PASSES.
//
// A contender is a class template over the object's type. It is constructed with the number of
// objects to come, and has a Handle, create(), destroy(), read() of one word, and sum() of all.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <deque>

#include "measure.hpp"

// A contender and the handles of its objects. The loops use plain pointers, as a vector's
// operator[] would be much of the cost at -O0.
template <template <class> class Contender, class T>
class World {
 public:
  using Handle = typename Contender<T>::Handle;
  using Order = std::vector<std::uint32_t>;

  explicit World(std::vector<Handle>&& handles)
      : handles_(std::move(handles)), contender_(static_cast<std::uint32_t>(handles_.size())) {}

  [[gnu::noinline]] void fill() {
    for (Handle *at = handles_.data(), *end = at + handles_.size(); at != end; ++at) {
      *at = contender_.create(value_);
    }
  }

  [[gnu::noinline]] void drain(const Order& order) {
    Handle* handles = handles_.data();
    for (const std::uint32_t *at = order.data(), *end = at + order.size(); at != end; ++at) {
      contender_.destroy(handles[*at]);
    }
  }

  [[gnu::noinline]] void churn(const Order& order) {
    Handle* handles = handles_.data();
    for (const std::uint32_t *at = order.data(), *end = at + order.size(); at != end; ++at) {
      Handle& handle = handles[*at];
      contender_.destroy(handle);
      handle = contender_.create(value_);
    }
  }

  // As a game does it: a frame's deaths, and then its births.
  [[gnu::noinline]] void churn_in_bursts(const Order& order) {
    constexpr int kBurst = 100;
    Handle* handles = handles_.data();
    for (const auto *at = order.data(), *end = at + order.size(); end - at >= kBurst;
         at += kBurst) {
      for (int i = 0; i < kBurst; ++i) contender_.destroy(handles[at[i]]);
      for (int i = 0; i < kBurst; ++i) handles[at[i]] = contender_.create(value_);
    }
  }

  [[gnu::noinline]] void look_up(const Order& order) {
    const Handle* handles = handles_.data();
    std::uint64_t total = 0;
    for (const std::uint32_t *at = order.data(), *end = at + order.size(); at != end; ++at) {
      total += contender_.read(handles[*at]);
    }
    require(total == order.size(), "every object to be found");
  }

  [[gnu::noinline]] void iterate() {
    require(contender_.sum(handles_) == handles_.size(), "every object to be visited");
  }

  void drop_half(const Order& order) {
    std::vector<Handle> kept;
    for (std::size_t i = 0; i < order.size(); ++i) {
      order[i] % 2 == 0 ? kept.push_back(handles_[i]) : contender_.destroy(handles_[i]);
    }
    handles_ = kept;
  }

 private:
  T value_{{1}};
  std::vector<Handle> handles_;
  Contender<T> contender_;
};

template <template <class> class Contender, class T>
void time_operations(Arguments& arguments) {
  const std::uint32_t count = arguments.number();
  const std::uint32_t passes = arguments.number();
  const std::vector<std::uint32_t> order = shuffled(count);
  const auto repeat = [&](const char* name, std::size_t items, auto work) {
    for (std::uint32_t pass = 0; pass < passes; ++pass) measure(name, items, work);
  };

  // None is freed, so that each gets memory that the process has never touched.
  auto& worlds = *new std::deque<World<Contender, T>>;
  const auto fill_new_worlds = [&] {
    do {
      std::vector<typename Contender<T>::Handle> handles(count);
      measure("first_fill", count, [&] { worlds.emplace_back(std::move(handles)).fill(); });
    } while (worlds.size() * count < 20'000);
  };
  // A virtual machine's host may have taken back the free memory, and whoever ran first would pay
  // for getting it again. So child processes take some samples beforehand.
  for (int child = 0; child < 3; ++child) {
    if (fork() == 0) {
      fill_new_worlds();
      std::exit(0);
    }
    wait(nullptr);
  }
  fill_new_worlds();

  auto& world = worlds.front();
  repeat("lookup", count, [&] { world.look_up(order); });
  repeat("churn", count, [&] { world.churn(order); });
  repeat("bursts", count, [&] { world.churn_in_bursts(order); });
  for (std::uint32_t pass = 0; pass < passes; ++pass) {
    measure("destroy", count, [&] { world.drain(order); });
    measure("refill", count, [&] { world.fill(); });
  }
  world.drop_half(order);
  repeat("iterate_half", count / 2, [&] { world.iterate(); });
}

template <template <class> class Contender>
void operations(Arguments& arguments) {
  arguments.choose({
#ifdef BENCH_EVERY_OBJECT
      {"8", time_operations<Contender, Plain<8>>},
      {"200", time_operations<Contender, Plain<200>>},
      {"512", time_operations<Contender, Plain<512>>},
      {"string", time_operations<Contender, Named>},
#endif
      {"64", time_operations<Contender, Plain<64>>},
  });
}
