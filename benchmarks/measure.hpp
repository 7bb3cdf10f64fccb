// What the benchmark programs share. Each prints samples as "name value" lines, and bench.py keeps
// the least of each name.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <initializer_list>
#include <numeric>
#include <random>
#include <string>
#include <string_view>
#include <vector>

// For the harness's own layers, which must cost nothing even at -O0.
#define BENCH_INLINE __attribute__((always_inline)) inline

template <std::size_t Bytes>
struct Plain {
  std::uint64_t words[Bytes / 8];
};

// Its move and its destructor are real, but no malloc hides the container's cost.
struct Named {
  std::uint64_t words[1];
  std::string name = "goblin";
};

inline double nanoseconds(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) * 1e9 + static_cast<double>(time.tv_nsec);
}

inline void report(const char* name, double value) { std::printf("%s %g\n", name, value); }

template <class Work>
double elapsed(clockid_t clock, Work work) {
  const double began = nanoseconds(clock);
  work();
  return nanoseconds(clock) - began;
}

// Reports this thread's nanoseconds for each of `items`. The CPU clock is too coarse for short
// work, and counts only if the thread was off its core for a good while.
template <class Work>
void measure(const char* name, std::size_t items, Work work) {
  double wall = 0;
  const double cpu =
      elapsed(CLOCK_THREAD_CPUTIME_ID, [&] { wall = elapsed(CLOCK_MONOTONIC, work); });
  report(name, (wall - cpu > 500'000 ? cpu : wall) / static_cast<double>(items));
}

// For work on several threads.
template <class Work>
void measure_wall(const char* name, std::size_t items, Work work) {
  report(name, elapsed(CLOCK_MONOTONIC, work) / static_cast<double>(items));
}

// A wrong result voids the time. Checking it also keeps the work from being optimised away.
inline void require(bool fact, const char* what) {
  if (fact) return;
  std::fprintf(stderr, "expected %s\n", what);
  std::exit(1);
}

inline std::vector<std::uint32_t> shuffled(std::size_t count) {
  std::vector<std::uint32_t> order(count);
  std::iota(order.begin(), order.end(), 0U);
  std::shuffle(order.begin(), order.end(), std::mt19937(1));
  return order;
}

// The command line, taken word by word.
class Arguments {
 public:
  explicit Arguments(char** words) : next_(words + 1) {}

  std::string_view word() {
    require(*next_ != nullptr, "more arguments");
    return *next_++;
  }
  std::uint32_t number() { return static_cast<std::uint32_t>(std::stoul(std::string(word()))); }

  struct Choice {
    std::string_view name;
    void (*run)(Arguments&);
  };
  // Runs the one that the next word names.
  void choose(std::initializer_list<Choice> choices) {
    const std::string_view name = word();
    for (const Choice& choice : choices) {
      if (choice.name == name) return choice.run(*this);
    }
    require(false, "the name of a benchmark");
  }

 private:
  char** next_;
};

// Calls `work` from `Depth` frames down. Each bit of `path` picks one of a level's two functions,
// which do nothing else.
template <int Depth, int Side = 0, class Work>
[[gnu::noinline]] void descend(std::uint32_t path, const Work& work) {
  if constexpr (Depth == 1) {
    work();
  } else if (path % 2 == 0) {
    descend<Depth - 1, 0>(path / 2, work);
  } else {
    descend<Depth - 1, 1>(path / 2, work);
  }
  __asm__ volatile("" : : "i"(Side));  // so that it is no tail call, and the two stay two
}
