// What the small programs of this suite share.
#pragma once

#include <chrono>
#include <string_view>
#include <thread>

#include "support/programs.hpp"
#include "tenure/pool.hpp"
#include "tenure/timeline.hpp"

struct Thing {
  long value = 0;
};
using Things = tenure::Pool<Thing>;
using Handle = tenure::Handle<Thing>;

extern Things things;

// Creates one object in each frame.
inline void play(int frames) {
  while (frames-- > 0) {
    things.create();
    tenure::frame();
  }
}

inline void pause_for(int milliseconds) {
  std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
}
