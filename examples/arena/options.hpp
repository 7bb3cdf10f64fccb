// The command line.
#pragma once

#include <cstdint>

namespace arena {

struct Options {
  bool headless = false;
  bool repaired = false;
  double minutes = 0;  // of game time; 0 is until the player quits
  std::uint32_t seed = 1;
};

// Exits after --help, or with status 2 after a mistake.
Options parse_options(int argc, char** argv);

}  // namespace arena
