// Prints what pools do, for comparing the modes.
#include <cinttypes>
#include <random>
#include <vector>

#include "globals.hpp"
#include "support/programs.hpp"
#include "tenure/capture.hpp"
#include "tenure/timeline.hpp"
#include "tenure/violation.hpp"

namespace {

// Outlives the pools that it uses, as their file starts later.
struct Early {
  ~Early() { std::printf("after the pool: %s\n", growing.destroy(first) ? "found" : "not found"); }

  tenure::Handle<Loud> first = growing.create("early, growing");
  tenure::Handle<Loud> second = fixed.create("early, fixed");
} const early;

template <class H>
void print(const char* what, H handle) {
  std::printf("%s %" PRIx64 "\n", what, std::uint64_t{handle.bits()});
}

template <class Pool>
void play(Pool pool) {
  std::mt19937 random(1);
  std::vector<typename Pool::handle_type> issued(1);
  for (std::uint64_t step = 0; step < 3000; ++step) {
    const auto handle = issued[issued.size() - 1 - random() % issued.size() % 200];
    const auto choice = random() % 1000;
    if (choice < 550) {
      print("created", issued.emplace_back(pool.try_create(step)));
    } else if (choice < 800) {
      if (pool.contains(handle)) pool.destroy(handle);
    } else if (choice < 950) {
      if (pool.contains(handle)) pool.destroy_later(handle, step + random() % 50);
    } else if (choice < 990) {
      std::printf("flushed %zu\n", pool.flush(step));
    } else if (choice < 999) {
      for (const auto [visited, object] : pool.each()) print("visited", visited);
    } else {
      pool.clear();
    }
  }
  std::printf("capacity %zu, retired %zu\n", pool.capacity(), pool.stats().retired);
}

PROGRAM(seeded) {
  for (int i = std::atoi(arguments[0]); i > 0; --i) tenure::Pool<int>{"seeded"}.create();
  play(tenure::Pool<std::uint64_t>{"seeded", {.seed = 7}});
  play(tenure::FixedPool<std::uint64_t, tenure::BasicHandle<void, 8, 3>>{"worn", 200, {.seed = 7}});
}

PROGRAM(unseeded) {
  const tenure::Scope scope{"play"};
  play(tenure::Pool<std::uint64_t>{"unseeded"});
  play(tenure::Pool<std::uint64_t>{"unseeded"});
}

PROGRAM(globals) {
  std::printf("main sees %s", growing.lease(early.first)->name);
  std::printf(" and %s\n", fixed.get(early.second)->name);
}

PROGRAM(exit_under_lease) {
  const auto lease = growing.lease(early.first);
  std::exit(0);
}

}  // namespace

int main(int /*count*/, char** arguments) { return tenure::test::Program::run(arguments); }
