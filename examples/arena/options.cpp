#include "options.hpp"

#include <CLI/CLI.hpp>
#include <cstdlib>

namespace arena {

Options parse_options(int argc, char** argv) {
  Options options;
  CLI::App app{"A small game with two fake leaks. Play it, then run leakreport."};
  auto* minutes = app.add_option("--minutes", options.minutes, "Stop after this much game time")
                      ->check(CLI::Range(0.01, 10000.0));
  app.add_flag("--headless", options.headless, "Play itself at full speed, with no window")
      ->needs(minutes);
  app.add_flag("--repaired", options.repaired, "Run without the leaks");
  app.add_option("--seed", options.seed, "Choose the enemies")->capture_default_str();
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    std::exit(app.exit(error) == 0 ? 0 : 2);
  }
  return options;
}

}  // namespace arena
