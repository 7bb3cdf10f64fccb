// The command line.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "examine.hpp"
#include "resolver.hpp"

namespace tenure::report {

// From the mildest up. `check` fails on the one that it is given and on all that are graver.
enum class Fault { suspect, leak, violation, crash, never };

struct Arguments {
  bool diff = false;
  std::optional<Fault> fail_on;  // only for a check
  std::vector<std::string> captures;
  std::string format, output;
  std::optional<std::string> baseline;
  std::vector<std::string> suppressions;
  bool all = false;
  Question question;
  SearchPaths paths;
};

// Nothing, if it has printed the help or the version. Throws Error.
std::optional<Arguments> parse_arguments(std::vector<std::string> words);

}  // namespace tenure::report
