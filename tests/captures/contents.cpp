// Programs whose captures are read for what they hold, and for how large they are.
#include <dlfcn.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <vector>

#include "game.hpp"
#include "tenure/capture.hpp"

Things things{"things"};

int main(int /*argc*/, char** argv) { return tenure::test::Program::run(argv); }

namespace {

PROGRAM(has_no_frames) { things.create(); }

PROGRAM(annotates) {
  play(2);
  const Handle thing = things.create();  // annotated
  things.describe(thing, "grass.png", 4 << 20);
  tenure::mark("boss fight");
  {
    const tenure::Scope level{"level"};
    things.keep(things.create());
    play(3);
  }
  things.lease(thing);
  things.expect_destroyed(thing);
  play(2);
  things.peek(thing);
  play(1);

  things.lease(thing);
  things.destroy(thing);
  things.create();  // in its slot
  things.clear();
}

PROGRAM(passes_the_caps) {
  std::string label;
  while (label.size() < 1000) label += "é";
  things.describe(things.create(), label);
  for (int i = 0; i < 5000; ++i) {
    const tenure::Scope scope{i == 7 ? "outlived" : "tidy"};
    if (i == 7) things.create();
    tenure::mark(std::to_string(i));
    tenure::frame();
  }
}

PROGRAM(serves) {
  things.create();
  pause_for(300);
  things.create();
  while (true) pause();
}

PROGRAM(saves_by_itself) {
  things.create();
  std::printf("%d", static_cast<int>(tenure::save_capture("snapshot.tenure")));
  things.create();
  std::printf("%d", static_cast<int>(tenure::start_capture(std::string("recording.tenure"))));
  things.create();
  std::printf("%d", static_cast<int>(tenure::save_capture("missing/snapshot.tenure")));
}

// Resident bytes that are no file's.
long memory_in_use() {
  std::ifstream rollup("/proc/self/smaps_rollup");
  std::string word;
  while (rollup >> word && word != "Anonymous:") {
  }
  long kilobytes = 0;
  rollup >> kilobytes;
  return kilobytes * 1024;
}

// Levels of 100 frames, with 1,000 objects that last the level and 1,000 that come and go.
PROGRAM(plays_levels) {
  Things sparks{"sparks"};
  std::vector<Handle> ring(1000);
  for (int levels = std::atoi(arguments[0]); levels > 0; --levels) {
    things.clear();
    tenure::frame();
    const tenure::Scope level{"level"};
    for (int i = 0; i < 1000; ++i) things.create();
    for (std::size_t i = 0; i < 100 * 50; ++i) {
      sparks.destroy(ring[i % ring.size()]);
      ring[i % ring.size()] = sparks.create();
      if (i % 50 == 0) tenure::frame();
    }
  }
  tenure::save_capture();
  std::printf("%ld", memory_in_use());
}

// A level that is cleared on the way to a menu, whose objects take its slots.
PROGRAM(leaves_through_a_menu) {
  play(1000);
  things.clear();
  for (int i = 0; i < 400; ++i) things.create();
  for (int i = 0; i < 100; ++i) tenure::frame();
}

// Prints the bytes a slot that the tracker takes, beside the pool's own.
PROGRAM(holds_a_million) {
  constexpr long count = 1'000'000;
  static long pool_bytes = 0;
  const auto allocate = [](void*, std::size_t bytes, std::size_t) {
    pool_bytes += static_cast<long>(bytes);
    return std::memset(std::malloc(bytes), 1, bytes);
  };
  const auto free = [](void*, void* block, std::size_t, std::size_t) { std::free(block); };
  tenure::FixedPool<Thing> pool{"million", count, {.allocator = {allocate, free}}};
  const tenure::Scope scope{"scope"};
  const long before = memory_in_use();
  for (long i = 0; i < count; ++i) pool.create();
  tenure::frame();
  std::printf("%f", static_cast<double>(memory_in_use() - before - pool_bytes) / count);
}

// One after another within one frame, so that each is likely to take the address of the last.
PROGRAM(loads_plugins) {
  tenure::frame();
  for (; *arguments != nullptr; ++arguments) {
    void* plugin = dlopen(*arguments, RTLD_NOW);
    REQUIRE(plugin != nullptr);
    reinterpret_cast<void (*)(Things&)>(dlsym(plugin, "run"))(things);
    dlclose(plugin);
    REQUIRE(dlopen(*arguments, RTLD_NOW | RTLD_NOLOAD) == nullptr);
  }
  std::filesystem::current_path("/");
  tenure::frame();
}

}  // namespace
