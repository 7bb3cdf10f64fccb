// TENURE_OPTIONS: any text is either refused in one printable line, or means what it says.
#include "tracker/options.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>

#include <algorithm>
#include <tuple>

#include "tenure/fuzz.hpp"

namespace {

using tenure::detail::Options;
using tenure::detail::parse_options;
using tenure::fuzz::require;

bool same(const Options& a, const Options& b) {
  const auto fields = [](const Options& o) {
    return std::tie(o.capture, o.checkpoint_seconds, o.halt_on_error, o.help);
  };
  return fields(a) == fields(b);
}

// Nothing, for a path with both kinds of quote.
std::optional<std::string> spell(const Options& options) {
  std::string text =
      absl::StrFormat("help=%d,halt_on_error=%d checkpoint_seconds=%.17g", options.help,
                      options.halt_on_error, options.checkpoint_seconds);
  if (!options.capture) return text;
  for (const char quote : {'"', '\''}) {
    if (options.capture->find(quote) != std::string::npos) continue;
    return absl::StrFormat("%s:capture=%c%s%c", text, quote, *options.capture, quote);
  }
  return std::nullopt;
}

void check(const std::string& text, Options options) {
  require(options.checkpoint_seconds >= 0 && options.checkpoint_seconds <= 1e6,
          "checkpoint_seconds is in its range");
  require(options.capture != "", "a capture has a path");
  if (const auto spelled = spell(options)) {
    require(same(parse_options(*spelled), options), "options survive being written out");
  }
  options.halt_on_error = !options.halt_on_error;
  require(
      same(parse_options(text + ":halt_on_error=" + (options.halt_on_error ? "1" : "0")), options),
      "a later value replaces an earlier one, and no other");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(data, data + size);
  Options options;
  try {
    options = parse_options(text);
  } catch (const tenure::detail::OptionsError& error) {
    const std::string_view message = error.what();
    require(!message.empty() && std::ranges::none_of(message, absl::ascii_iscntrl),
            "an error is one printable line");
    return 0;
  }
  check(text, options);
  return 0;
}
