// Prints what pools do, for comparing the modes.
#include <cinttypes>
#include <random>
#include <vector>

#include "globals.hpp"
#include "support/programs.hpp"
#include "tenure/capture.hpp"
#include "tenure/handle_map.hpp"
#include "tenure/save.hpp"
#include "tenure/timeline.hpp"
#include "tenure/violation.hpp"

namespace {

// Outlives the pools that it uses, as their file starts later.
struct Early {
  ~Early() {
    const bool found = growing.destroy(first) || fixed.destroy(second) || dense.destroy(third) ||
                       columns.destroy(fourth) || fifth || concurrent.destroy_later(sixth);
    std::printf("after the pools: %s\n", found ? "found" : "not found");
  }

  tenure::Handle<Loud> first = growing.create("early, growing");
  tenure::Handle<Loud> second = fixed.create("early, fixed");
  tenure::Handle<Loud> third = dense.create("early, dense");
  tenure::Handle<Loud> fourth = columns.create("early, columns", 0);
  tenure::Ref<Loud> fifth = shared.create("early, shared");
  tenure::Handle<Loud> sixth = concurrent.create("early, concurrent");
} const early;

template <class H>
void print(const char* what, H handle) {
  std::printf("%s %" PRIx64 "\n", what, std::uint64_t{handle.bits()});
}

template <class H>
H handle_of(H handle) {
  return handle;
}
template <class T>
auto handle_of(const tenure::Ref<T>& ref) {
  return ref.handle();
}

// A ConcurrentPool has only destroy_later().
void destroy_if_live(auto& pool, auto handle) {
  if constexpr (requires { pool.destroy(handle); }) {
    if (pool.contains(handle)) pool.destroy(handle);
  }
}

template <class Pool>
void play(Pool&& pool) {
  std::mt19937 random(1);
  using H = typename std::remove_cvref_t<Pool>::handle_type;
  std::vector<H> issued(1);
  tenure::HandleMap<H, std::uint64_t> issued_at;
  for (std::uint64_t step = 0; step < 3000; ++step) {
    const auto handle = issued[issued.size() - 1 - random() % issued.size() % 200];
    const auto choice = random() % 1000;
    if (choice < 550) {
      print("created", issued.emplace_back(handle_of(pool.try_create(step))));
      if (issued.back()) issued_at[issued.back()] = step;
    } else if (choice < 800) {
      destroy_if_live(pool, handle);
    } else if (choice < 950) {
      if (pool.contains(handle)) pool.destroy_later(handle, step + random() % 50);
    } else if (choice < 990) {
      std::printf("flushed %zu\n", pool.flush(step));
      if constexpr (requires { pool.collect(); }) pool.collect({.max_objects = 3});
    } else if (choice < 999) {
      for (const auto [visited, object] : pool.each()) {
        print("visited", visited);
        REQUIRE(issued_at[visited] == object);
      }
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

PROGRAM(other_containers) {
  play(tenure::SharedPool<std::uint64_t>{"shared"});
  play(tenure::ConcurrentPool<std::uint64_t>{"concurrent", 1000});
  tenure::DensePool<std::uint64_t> packed{"packed"};
  play(packed);

  std::vector<std::byte> bytes;
  tenure::save(packed, bytes, [](auto& out, std::uint64_t number) { out.write(number); });
  for (const std::byte byte : bytes) std::printf("%02x", static_cast<unsigned>(byte));
  tenure::ColumnPool<std::uint64_t, std::uint64_t> loaded{"packed"};
  REQUIRE(bool(tenure::load(
      loaded, bytes, [](tenure::SaveReader& in) { return std::tuple(in.read<std::uint64_t>()); })));
  loaded.sort<0>(std::greater());
  for (const auto [handle, number] : loaded.each()) print("loaded", handle);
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
