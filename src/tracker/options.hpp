// TENURE_OPTIONS.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace tenure::detail {

struct Options {
  std::optional<std::string> capture;  // a path, or "off"
  double checkpoint_seconds = 5;
  bool halt_on_error = true;
  bool help = false;
};

struct OptionsError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The sanitizers' syntax: name=value, separated by colons, commas or white space, with values in
// quotes if need be; the colon of C:\ needs none. A value replaces an earlier one, or that in
// `options`. Throws OptionsError.
Options parse_options(std::string_view text, Options options = {});

std::string options_help();

// Those of this run.
const Options& options();

}  // namespace tenure::detail
