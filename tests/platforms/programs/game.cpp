// Programs in standard C++, for every platform.
#include "game.hpp"

#include <chrono>
#include <stdexcept>
#include <string_view>
#include <thread>
#include <vector>

#include "tenure/capture.hpp"
#include "tenure/memory.hpp"

extern "C" void leak_from_c();
extern "C" const char* tenure_default_options() { return std::getenv("DEFAULT_OPTIONS"); }

Things things{"things"};

namespace game {

tenure::Handle<int> make() {
  return things.create();  // make
}

struct Hud {
  static void draw(int frame) {
    things.describe(make(), "score", static_cast<std::uint64_t>(frame));  // draw
  }
};

void in_thread() {
  things.expect_destroyed(make());  // thread
}

}  // namespace game

void play(int frames) {
  for (int frame = 0; frame < frames; ++frame) {
    const auto spark = game::make();
    ++*things.lease(spark);
    things.destroy(spark);
    game::Hud::draw(frame);  // play
    tenure::frame();
  }
}

void write_to_null() {
  volatile int* volatile nowhere = nullptr;
  *nowhere = 1;
}

namespace {

int recurse(int depth) {
  volatile char room[1000] = {};
  return depth < 0 ? 0 : recurse(depth + 1) + room[0];
}

void end(std::string_view how) {
  if (how == "exit") std::exit(7);
  if (how == "abort") std::abort();
  if (how == "throw") throw std::runtime_error("uncaught");
  if (how == "null") write_to_null();
  if (how == "overflow") recurse(0);
  if (how == "leased") {
    const auto lease = things.lease(game::make());
    std::exit(7);
  }
  if (how == "killed") {
    std::this_thread::sleep_for(std::chrono::seconds(2));
    std::_Exit(7);
  }
}

}  // namespace

PROGRAM(leaks) {
  std::thread(game::in_thread).join();
  leak_from_c();
  play(2000);  // leaks
}

PROGRAM(ends) {
  play(10);
  end(arguments[0]);
}

PROGRAM(ends_on_a_thread) {
  std::thread([&] { ends(arguments); }).join();
}

PROGRAM(uses_a_dead_handle) {
  const auto thing = game::make();  // dead: made
  things.destroy(thing);            // dead: destroyed
  things.lease(thing);              // dead: leased
}

PROGRAM(destroys_a_leased_pool) {
  std::thread([] {
    auto* own = new Things{"own"};
    const auto lease = own->lease(own->create());
    delete own;
  }).join();
}

// Each thread takes over the state of one that has ended.
PROGRAM(has_many_threads) {
  tenure::TrackedResource heap{"heap", std::pmr::new_delete_resource()};
  const auto shared = game::make();
  for (int wave = 0; wave < 20; ++wave) {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        Things own{"own"};
        for (int i = 0; i < 100; ++i) {
          own.keep(own.create(*things.lease(shared)));
          heap.deallocate(heap.allocate(24), 24);
        }
      });
    }
    tenure::frame();
  }
  tenure::frame();
}

PROGRAM(saves) {
  play(10);
  REQUIRE(tenure::save_capture("sauvé €.tenure"));
  REQUIRE(!tenure::save_capture("nowhere/run.tenure"));
}

int main(int /*argc*/, char** argv) { return tenure::test::Program::run(argv); }
