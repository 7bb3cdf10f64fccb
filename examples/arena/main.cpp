// An arena shooter with two fake leaks, in World::escape and View::draw_score. Everything is freed
// at exit, so LeakSanitizer sees neither. Play for a few minutes, then run leakreport.
#include <chrono>
#include <cstdio>
#include <exception>
#include <tenure/timeline.hpp>
#include <thread>

#include "options.hpp"
#include "view.hpp"
#include "world.hpp"

namespace arena {
namespace {

bool wants_to_quit() {
  for (SDL_Event event; SDL_PollEvent(&event) != 0;) {
    if (event.type == SDL_QUIT) return true;
    if (event.type == SDL_KEYDOWN && event.key.keysym.sym == SDLK_ESCAPE) return true;
  }
  return false;
}

Input read_keyboard() {
  const Uint8* keys = SDL_GetKeyboardState(nullptr);
  const auto held = [&](SDL_Scancode arrow, SDL_Scancode letter) {
    return static_cast<float>(keys[arrow] | keys[letter]);
  };
  return {{held(SDL_SCANCODE_RIGHT, SDL_SCANCODE_D) - held(SDL_SCANCODE_LEFT, SDL_SCANCODE_A),
           held(SDL_SCANCODE_DOWN, SDL_SCANCODE_S) - held(SDL_SCANCODE_UP, SDL_SCANCODE_W)},
          keys[SDL_SCANCODE_SPACE] != 0};
}

// Never stops firing, backs away from what comes close, and otherwise makes for the centre.
Input autopilot(const World& world) {
  const Vec here = world.player().position;
  const auto threat = world.enemies().try_lease(world.nearest_enemy(here, 40));
  return {threat ? here - threat->position : kCentre - here, true};
}

void play(const Options& options) {
  Screen screen(kWidth, kHeight, options.headless);
  View view(screen, options.repaired);
  World world(options.seed, options.repaired);

  const double limit = options.minutes * 60 * kFramesPerSecond;
  int frames = 0;
  for (; (limit == 0 || frames < limit) && !wants_to_quit(); ++frames) {
    const auto began = std::chrono::steady_clock::now();
    world.step(options.headless ? autopilot(world) : read_keyboard());
    view.draw(world);
    tenure::frame();
    if (!options.headless) {
      std::this_thread::sleep_until(began + std::chrono::microseconds(1000000 / kFramesPerSecond));
    }
  }
  std::printf("%d frames: level %d, score %d, deaths %d\n", frames, world.level(),
              world.player().score, world.deaths());
}

}  // namespace
}  // namespace arena

int main(int argc, char** argv) {
  try {
    arena::play(arena::parse_options(argc, argv));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "arena: %s\n", error.what());
    return 1;
  }
}
