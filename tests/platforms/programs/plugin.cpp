#include "game.hpp"

static void SPAWN(Things& pool) {        // NOLINT(readability-identifier-naming)
  pool.expect_destroyed(pool.create());  // plugin
}

extern "C" void run(Things& pool) {
  SPAWN(pool);  // plugin: run
  tenure::frame();
}
