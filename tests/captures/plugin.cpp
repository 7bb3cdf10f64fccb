// Built twice, with names of one length, so that the two differ in nothing else.
#include "game.hpp"

static void SPAWN(Things& pool) {  // NOLINT(readability-identifier-naming)
  pool.create();                   // plugin
}

extern "C" __attribute__((visibility("default"))) void run(Things& pool) { SPAWN(pool); }
