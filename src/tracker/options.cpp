#include "tracker/options.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>

#include <algorithm>

#include "symbols/printable.hpp"

namespace tenure::detail {
namespace {

constexpr std::string_view kSeparators = ":, \t\r\n";

struct Option {
  const char* name;
  const char* expects;
  const char* help;
  bool (*set)(Options& options, const std::string& value);
};

constexpr Option kOptions[] = {
    {"capture", "a path, or off",
     "Record from the start to this path (%p is the process id), or never. By default a\n"
     "    new file in tenure-captures/ is recorded from the first frame(); under libFuzzer, none.",
     [](Options& options, const std::string& value) {
       options.capture = absl::EqualsIgnoreCase(value, "off") ? "off" : value;
       return !value.empty();
     }},
    {"checkpoint_seconds", "a number of seconds, from 0 to 1000000",
     "How often the capture is brought up to date; 0 for only at the end. Default 5.",
     [](Options& options, const std::string& value) {
       double& seconds = options.checkpoint_seconds;
       return absl::SimpleAtod(value, &seconds) && seconds >= 0 && seconds <= 1e6;
     }},
    {"halt_on_error", "0 or 1",
     "Abort on a violation. With 0, print each distinct one once and go on if possible. Default 1.",
     [](Options& options, const std::string& value) {
       return absl::SimpleAtob(value, &options.halt_on_error);
     }},
    {"help", "0 or 1", "Print this list.",
     [](Options& options, const std::string& value) {
       return absl::SimpleAtob(value, &options.help);
     }},
};

// Removes and returns what comes before the first of `ends`.
std::string take_until(std::string_view& text, std::string_view ends) {
  std::string taken(text.substr(0, text.find_first_of(ends)));
  text.remove_prefix(taken.size());
  return taken;
}

bool starts_with_drive(std::string_view text) {
  return text.size() > 2 && absl::ascii_isalpha(static_cast<unsigned char>(text[0])) &&
         text[1] == ':' && (text[2] == '\\' || text[2] == '/');
}

std::string take_value(std::string_view& text, const char* name) {
  if (starts_with_drive(text)) {
    const std::string drive = take_until(text, "\\/");
    return drive + take_until(text, kSeparators);
  }
  if (!text.starts_with('"') && !text.starts_with('\'')) return take_until(text, kSeparators);
  const std::string_view quote = text.substr(0, 1);
  text.remove_prefix(1);
  std::string value = take_until(text, quote);
  if (text.empty()) throw OptionsError(std::string(name) + " has no closing quote");
  text.remove_prefix(1);
  return value;
}

}  // namespace

Options parse_options(std::string_view text, Options options) {
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(kSeparators), text.size()));
    if (text.empty()) return options;
    const std::string name = take_until(text, std::string(kSeparators) + "=");
    const Option* option = std::ranges::find_if(
        kOptions, [&](const Option& known) { return absl::EqualsIgnoreCase(name, known.name); });
    if (option == std::end(kOptions)) {
      throw OptionsError(absl::StrFormat("unknown option \"%s\"", printable(name)));
    }
    if (!text.starts_with('=')) {
      throw OptionsError(absl::StrFormat("%s needs \"=\" and %s", option->name, option->expects));
    }
    text.remove_prefix(1);
    const std::string value = take_value(text, option->name);
    if (!option->set(options, value)) {
      throw OptionsError(absl::StrFormat("bad value \"%s\" for %s: expected %s", printable(value),
                                         option->name, option->expects));
    }
  }
}

std::string options_help() {
  std::string help = "Options for TENURE_OPTIONS, as name=value, separated by colons:\n";
  for (const Option& option : kOptions) {
    absl::StrAppendFormat(&help, "  %s (%s)\n    %s\n", option.name, option.expects, option.help);
  }
  return help;
}

}  // namespace tenure::detail
