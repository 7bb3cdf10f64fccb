#include "arguments.hpp"

#include <CLI/CLI.hpp>
#include <filesystem>
#include <map>
#include <numeric>

#include "platform/os.hpp"

namespace tenure::report {
namespace {

constexpr const char* kDescription =
    R"(Names the objects that a program still holds and no longer needs, from tenure's captures.

  leakreport [CAPTURE...]         report; several are merged, and a directory means all in it
  leakreport check [CAPTURE...]   the same, and exit 1 on a leak, a violation or a crash
  leakreport diff OLD NEW         what is new, worse or fixed
  leakreport diff [CAPTURE] --from MARK --to MARK
                                  what was created in between and is still alive
)";

constexpr const char* kFooter = R"(Examples:
  leakreport                                   the newest capture in tenure-captures/
  leakreport -o report.html                    the same, with pictures
  leakreport soak/ -o known.json               all of a night's runs, saved as a baseline
  leakreport check --baseline known.json soak/
  leakreport diff --from "boss fight" --to credits

Exit status: 0; 1 if a check fails; 2 for bad usage, a file that cannot be read, or a check that
found no fault in a capture too short to judge.)";

const std::map<std::string, std::string> kFormatsByExtension = {
    {".txt", "text"},    {".json", "json"}, {".html", "html"},    {".htm", "html"},
    {".sarif", "sarif"}, {".xml", "junit"}, {".folded", "folded"}};

const std::vector<std::string> kFaults = {"suspect", "leak", "violation", "crash", "never"};

std::size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      diagonal = std::exchange(
          row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (c == b[j - 1] ? 0 : 1)}));
    }
  }
  return row.back();
}

[[noreturn]] void refuse_flag(const CLI::App& app, const std::string& word) {
  const std::string flag = word.substr(0, word.find('='));
  std::multimap<std::size_t, std::string> similar;
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_positional()) continue;
    const std::string name = option->get_name();
    similar.emplace(name.starts_with(flag) ? 0 : edit_distance(flag, name), name);
  }
  throw Error("unknown option " + flag + "; " +
              (similar.begin()->first <= 3 && flag.size() > 3
                   ? "did you mean " + similar.begin()->second + "?"
                   : "see --help"));
}

// CLI11's own checks garble names on Windows. Both return what is wrong.
std::string missing_path(const std::string& name) {
  std::error_code error;
  return std::filesystem::exists(os::as_path(name), error) ? "" : name + " does not exist";
}

std::string missing_directory(const std::string& name) {
  std::error_code error;
  return std::filesystem::is_directory(os::as_path(name), error) ? "" : name + " is no directory";
}

void add_thresholds(CLI::App& app, analysis::Thresholds& limits) {
  const auto add = [&](const char* name, auto& value, const char* help, double least, double most) {
    app.add_option(name, value, help)
        ->check(CLI::Range(least, most).description(""))
        ->capture_default_str()
        ->group("Thresholds (a tick is a frame, or else 10 ms)");
  };
  add("--min-ticks", limits.shortest_run, "A shorter run is not judged", 1, 4e9);
  add("--idle-share", limits.idle_share, "Idle: unused for this share of the run", 0.001, 10);
  add("--growth-share", limits.growth_share, "Growing: rises over this share of the run", 0, 10);
  add("--outlier-factor", limits.outlier_factor, "Outlier: this many times the usual lifetime", 1,
      1e9);
  add("--overdue-frames", limits.overdue_frames, "Overdue: so long after expect_destroyed()", 0,
      4e9);
  add("--scope-ticks", limits.scope_ticks, "Outlived: so long after the end of its scope", 0, 4e9);
}

void settle_command(Arguments& arguments) {
  std::vector<std::string>& words = arguments.captures;
  const std::string command = words.empty() ? "" : words.front();
  arguments.diff = command == "diff";
  if (command == "check" && !arguments.fail_on) arguments.fail_on = Fault::leak;
  if (command == "check" || arguments.diff) words.erase(words.begin());

  if (arguments.question.from || arguments.question.to) {
    if (!arguments.diff || words.size() > 1)
      throw Error("--from and --to go with diff and one capture");
    arguments.diff = false;
  } else if (arguments.diff && words.size() != 2) {
    throw Error("diff needs two captures, or one with --from MARK and --to MARK");
  }
  if (arguments.diff && arguments.baseline)
    throw Error("diff compares with OLD, not with --baseline");

  const std::string output = CLI::detail::to_lower(arguments.output);
  const auto known = kFormatsByExtension.find(std::filesystem::path(output).extension().string());
  if (arguments.format.empty() && output.ends_with(".sarif.json")) arguments.format = "sarif";
  if (arguments.format.empty())
    arguments.format = known != kFormatsByExtension.end() ? known->second : "text";
  if (arguments.output == "-") arguments.output.clear();
  arguments.question.wants_timeline = arguments.format == "html";
}

}  // namespace

std::optional<Arguments> parse_arguments(std::vector<std::string> words) {
  Arguments arguments;
  CLI::App app(kDescription, "leakreport");
  app.footer(kFooter);
  app.allow_extras();
  app.set_version_flag("--version", "leakreport " TENURE_VERSION);
  app.add_option("captures", arguments.captures, "By default the newest in tenure-captures/")
      ->type_name("");

  const auto add = [&](const char* name, const char* type, auto& value, const char* help) {
    return app.add_option(name, value, help)->type_name(type)->allow_extra_args(false);
  };
  add("--format", "NAME", arguments.format, "By default from the extension of -o, or else text")
      ->transform(
          CLI::IsMember({"text", "json", "html", "sarif", "junit", "folded"}, CLI::ignore_case));
  add("-o,--output", "FILE", arguments.output, "Write here");
  app.add_flag("--all", arguments.all, "In text, show every suspect and whole stacks");
  add("--pool", "NAME", arguments.question.pools, "Only these pools; * matches anything");
  add("--suppressions", "FILE", arguments.suppressions,
      "Lines of leak:PATTERN, as for LeakSanitizer");
  add("--baseline", "FILE", arguments.baseline,
      "An earlier JSON report: only what is new or worse counts");
  std::vector<std::string> faults;
  add("--fail-on", "FAULT", faults, "Check, and fail on this or anything graver (default: leak)")
      ->delimiter(',')
      ->transform(CLI::IsMember(kFaults, CLI::ignore_case));
  add("--from", "MARK", arguments.question.from,
      "By default the start; name#3 is the third of that name");
  add("--to", "MARK", arguments.question.to, "By default the end");
  add("--binaries", "PATH", arguments.paths.binaries,
      "A binary that has moved, or a directory of them")
      ->check(missing_path);
  add("--sources", "DIR", arguments.paths.sources, "Where the sources are now")
      ->check(missing_directory);
  add_thresholds(app, arguments.question.thresholds);

  try {
    std::ranges::reverse(words);  // as CLI11 takes them
    app.parse(words);
  } catch (const CLI::Success& done) {
    app.exit(done);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw Error(error.what() + std::string("; see --help"));
  }
  for (const std::string& word : app.remaining()) {
    if (word != "--") refuse_flag(app, word);
  }
  const auto mildest = std::ranges::find_first_of(kFaults, faults);
  if (mildest != kFaults.end()) arguments.fail_on = static_cast<Fault>(mildest - kFaults.begin());
  settle_command(arguments);
  return arguments;
}

}  // namespace tenure::report
