// What tracking a block costs through the Tracker, the C API and the wrappers, beside heaptrack.
//
// With no arguments it runs itself for each way of tracking, in turns, and prints the targets. With
// a way, a number of threads and a pattern it prints the nanoseconds for a free and an allocation.
#include <algorithm>
#include <array>
#include <barrier>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <random>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "tenure/memory.hpp"
#include "tenure/tracker.hpp"

namespace {

constexpr std::size_t kLive = 100'000;  // on all threads together, as are the pairs
constexpr std::size_t kPairs = 2'000'000;
constexpr std::size_t kBytes = 64;
constexpr int kStacks = 20;
constexpr int kDepth = 12;
constexpr int kRounds = 5;

// Every way gets its memory from malloc.
struct Malloc {
  static void* take() { return std::malloc(kBytes); }
  static void give(void* block) { std::free(block); }
};

struct WithTracker {
  void* take() const {
    void* block = Malloc::take();
    tracker.created(block, kBytes);
    return block;
  }
  void give(void* block) const {
    tracker.destroyed(block);
    Malloc::give(block);
  }
  tenure::Tracker tracker{"blocks"};
};

struct WithC {
  void* take() const {
    void* block = Malloc::take();
    TENURE_CREATED(tracker, block, kBytes);
    return block;
  }
  void give(void* block) const {
    TENURE_DESTROYED(tracker, block);
    Malloc::give(block);
  }
  tenure_tracker* tracker = tenure_tracker_open("blocks");
};

struct WithResource {
  void* take() { return resource.allocate(kBytes); }
  void give(void* block) { resource.deallocate(block, kBytes); }
  tenure::TrackedResource resource{"blocks", std::pmr::new_delete_resource()};
};

struct WithAllocator {
  void* take() { return allocator.allocate(kBytes); }
  void give(void* block) { allocator.deallocate(static_cast<char*>(block), kBytes); }
  tenure::TrackedAllocator<char> allocator{"blocks"};
};

template <class Way, int Stack, int Depth = kDepth>
[[gnu::noinline]] void replace(Way& way, void*& block) {
  if constexpr (Depth > 1) {
    replace<Way, Stack, Depth - 1>(way, block);
    asm volatile("" : : "i"(Stack));  // or the compiler would merge the stacks
  } else {
    if (block != nullptr) way.give(block);
    block = way.take();
    *static_cast<volatile int*>(block) = Stack;
  }
}

template <class Way, int... Stack>
constexpr auto stacks(std::integer_sequence<int, Stack...> /*numbers*/) {
  return std::array{replace<Way, Stack>...};
}

template <class Way>
double time_pairs(unsigned threads, bool in_order) {
  static constexpr auto replacers = stacks<Way>(std::make_integer_sequence<int, kStacks>());
  using Clock = std::chrono::steady_clock;
  Way way;
  std::vector<Clock::time_point> meetings;
  std::barrier meeting(threads, [&]() noexcept { meetings.push_back(Clock::now()); });
  const auto work = [&](unsigned seed) {
    std::minstd_rand random(seed);
    std::vector<void*> blocks(kLive / threads);
    for (void*& block : blocks) replacers[random() % kStacks](way, block);
    meeting.arrive_and_wait();
    for (std::size_t i = 0; i < kPairs / threads; ++i) {
      const std::size_t victim = (in_order ? i : random()) % blocks.size();
      replacers[in_order ? 0 : i % kStacks](way, blocks[victim]);
    }
    meeting.arrive_and_wait();
    for (void* block : blocks) way.give(block);
  };
  std::vector<std::jthread> workers;
  for (unsigned i = 1; i <= threads; ++i) workers.emplace_back(work, i);
  workers.clear();
  return std::chrono::duration<double, std::nano>(meetings[1] - meetings[0]).count() / kPairs;
}

const std::map<std::string, double (*)(unsigned, bool)> kWays = {
    {"malloc", time_pairs<Malloc>},
    {"Tracker", time_pairs<WithTracker>},
    {"tenure.h", time_pairs<WithC>},
    {"TrackedResource", time_pairs<WithResource>},
    {"TrackedAllocator", time_pairs<WithAllocator>}};

double time_of(const std::string& command) {
  const std::string line = command + " 2>/dev/null | grep -x '[0-9.]*' >foreign.time";
  double time = 0;
  if (std::system(line.c_str()) != 0 || !(std::ifstream("foreign.time") >> time)) {
    throw std::runtime_error("failed: " + command);
  }
  return time;
}

void print_targets(const std::string& self, const std::string& pattern, const char* title) {
  std::map<std::string, double> best;
  const auto keep = [&](const std::string& name, const std::string& command) {
    const double time = time_of(command + " " + pattern);
    best[name] = std::min(best.try_emplace(name, time).first->second, time);
  };
  for (int round = 0; round < kRounds; ++round) {
    keep("heaptrack", "heaptrack -o foreign.heaptrack " + self + " malloc 1");
    for (const auto& [way, time] : kWays) {
      for (const char* threads : {" 1", " 2"}) {
        keep(way + threads, std::string(self).append(" ").append(way).append(threads));
      }
    }
  }
  std::printf("\nNanoseconds for a free and an allocation, with 100,000 live and 12 frames: %s\n\n",
              title);
  std::printf("%-18s %7.1f\n%-18s %7.1f\n", "malloc", best["malloc 1"], "under heaptrack",
              best["heaptrack"]);
  std::printf("%-26s %24s %36s\n", "", "faster, at least 3x", "two threads, at most 1x");
  for (const auto& [way, time] : kWays) {
    if (way == "malloc") continue;
    const double one = best[way + " 1"];
    const double two = best[way + " 2"];
    std::printf("%-18s %7.1f %16.2fx %-6s %20.1f %7.2fx %s\n", way.c_str(), one,
                best["heaptrack"] / one, best["heaptrack"] >= 3 * one ? "met" : "MISSED", two,
                two / one, two <= one ? "met" : "MISSED");
  }
}

}  // namespace

int main(int count, char** arguments) try {
  if (count == 1) {
    const std::string self = "'" + std::string(arguments[0]) + "'";
    print_targets(self, "random", "random blocks, 20 stacks");
    print_targets(self, "ordered", "the oldest block, 1 stack");
  } else if (count == 4 && kWays.contains(arguments[1]) && std::atoi(arguments[2]) > 0) {
    const auto threads = static_cast<unsigned>(std::atoi(arguments[2]));
    std::printf("%.1f\n", kWays.at(arguments[1])(threads, std::string(arguments[3]) == "ordered"));
  } else {
    throw std::runtime_error("usage: bench_foreign [WAY THREADS random|ordered]");
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
