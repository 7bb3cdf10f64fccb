// leakreport: files in, a report and an exit status out.
#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>

#include <cstring>
#include <fstream>
#include <iostream>
#include <sstream>

#include "arguments.hpp"
#include "capture/reader.hpp"
#include "compare.hpp"
#include "formats/formats.hpp"
#include "merge.hpp"
#include "platform/os.hpp"
#include "suppressions.hpp"
#include "symbols/printable.hpp"

namespace tenure::report {
namespace {

namespace fs = std::filesystem;

void complain(const std::string& message) {
  std::cerr << "leakreport: " << printable(message) << '\n';
}

std::vector<std::string> captures_in(const std::string& directory) {
  std::vector<std::string> found;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(os::as_path(directory), error)) {
    if (entry.path().extension() == ".tenure") found.push_back(entry.path().string());
  }
  if (found.empty()) {
    throw Error(directory + ": " + (error ? error.message() : "no captures in this directory") +
                "; play a debug build that calls tenure::frame(), or name a capture");
  }
  std::ranges::sort(found);
  return found;
}

std::vector<std::string> files_of(const std::vector<std::string>& names) {
  const auto age = [](const std::string& file) { return fs::last_write_time(os::as_path(file)); };
  if (names.empty()) return {std::ranges::max(captures_in("tenure-captures/"), {}, age)};
  std::vector<std::string> files;
  for (const std::string& name : names) {
    std::error_code error;
    std::ranges::copy(
        fs::is_directory(os::as_path(name), error) ? captures_in(name) : std::vector{name},
        std::back_inserter(files));
  }
  return files;
}

std::string read_text(const std::string& path) {
  std::ifstream file(fs::path(os::as_path(path)), std::ios::binary);
  if (!file || fs::is_directory(os::as_path(path)))
    throw Error(path + ": " + std::strerror(file ? EISDIR : errno));
  return (std::ostringstream() << file.rdbuf()).str();
}

bool is_capture(const fs::path& path) {
  std::string start(capture::kMagic.size(), '\0');
  if (std::error_code error; fs::is_regular_file(path, error)) {
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  }
  return start == capture::kMagic;
}

TextStyle text_style(const Arguments& arguments) {
  const auto variable = os::environment_variable;
  const auto terminal =
      arguments.output.empty() ? os::terminal_columns(os::Stream::out) : std::nullopt;
  TextStyle style{80, terminal && variable("NO_COLOR").empty() && variable("TERM") != "dumb",
                  arguments.all};
  if (terminal.value_or(0) != 0) style.columns = *terminal;
  if (std::size_t columns = 0; absl::SimpleAtoi(variable("COLUMNS"), &columns))
    style.columns = columns;
  style.columns = std::max<std::size_t>(style.columns, 40);
  return style;
}

class Command {
 public:
  explicit Command(const Arguments& arguments) : arguments_(arguments), resolver_(arguments.paths) {
    for (const std::string& file : arguments.suppressions) {
      std::ranges::copy(parse_suppressions(read_text(file), file),
                        std::back_inserter(suppressions_));
    }
  }

  int run() {
    if (is_capture(os::as_path(arguments_.output))) {
      throw Error("-o would overwrite the capture " + arguments_.output);
    }
    std::optional<Report> earlier;
    std::vector<std::string> names = arguments_.captures;
    if (arguments_.baseline) earlier = read_baseline(*arguments_.baseline);
    if (arguments_.diff) {
      earlier = report_on({names.front()});
      if (unreadable_) return 2;
      names.erase(names.begin());
    }
    Report report = report_on(names);
    if (report.runs.empty()) return 2;
    if (!arguments_.question.pools.empty() && report.pools.empty())
      throw Error("no pool matches --pool");
    if (earlier) compare(report, *earlier);
    write(report);
    return status_of(report);
  }

 private:
  // What this command leaves out has not been fixed.
  Report read_baseline(const std::string& file) {
    Report baseline = parse_baseline(read_text(file), file, resolver_);
    std::erase_if(baseline.findings,
                  [&](const Finding& old) { return !arguments_.question.is_about(old.pool); });
    suppress(baseline, suppressions_);
    return baseline;
  }

  Report report_on(const std::vector<std::string>& names) {
    const std::vector<std::string> files = files_of(names);
    const bool shows_progress =
        files.size() > 1 && os::terminal_columns(os::Stream::err).has_value();
    const char* erase = shows_progress ? "\r\x1b[K" : "";
    Question question = arguments_.question;
    Merger merger;
    for (std::size_t i = 0; i < files.size(); ++i) {
      const fs::path file = os::as_path(files[i]);
      if (shows_progress) {
        std::cerr << absl::StrFormat("\r[%-24s] %d/%d", std::string(24 * i / files.size(), '#'), i,
                                     files.size());
      }
      try {
        Report report = examine(capture::read(file), question, resolver_);
        report.runs.front().path = files[i];
        merger.add(std::move(report));
        question.wants_timeline = false;
      } catch (const std::runtime_error& error) {
        std::cerr << erase;
        complain(files[i] + ": " + error.what());
        unreadable_ = true;
      }
    }
    std::cerr << erase;
    Report report = std::move(merger).finish();
    suppress(report, suppressions_);
    return report;
  }

  void write(const Report& report) const {
    const std::string& format = arguments_.format;
    std::ofstream file;
    if (!arguments_.output.empty())
      file.open(fs::path(os::as_path(arguments_.output)), std::ios::binary);
    if (file.fail()) throw Error(arguments_.output + ": " + std::strerror(errno));
    std::ostream& out = file.is_open() ? file : std::cout;
    if (format == "text") write_text(out, report, text_style(arguments_));
    if (format == "json") write_json(out, report);
    if (format == "html") write_html(out, report);
    if (format == "sarif") write_sarif(out, report);
    if (format == "junit") write_junit(out, report);
    if (format == "folded") write_folded(out, report);
    if (!out.flush() && errno != EPIPE)
      throw Error(std::string("cannot write the report: ") + std::strerror(errno));
  }

  int status_of(const Report& report) const {
    if (unreadable_) return 2;
    const Fault least = arguments_.fail_on.value_or(Fault::never);
    const auto ended = [&](const char* how) {
      return std::ranges::count(report.runs, how, &Run::ended) != 0;
    };
    const bool found[] = {!report.findings.empty(), report.leaks() != 0, !report.violations.empty(),
                          ended("crash") || ended("violation")};
    if (std::count(found + static_cast<int>(least), std::end(found), true) != 0) return 1;
    const auto brief = std::ranges::find(report.runs, true, &Run::too_short);
    if (least > Fault::leak || brief == report.runs.end()) return 0;
    const Tick ticks = arguments_.question.thresholds.shortest_run;
    complain(absl::StrFormat("%s: too short to judge; it takes %d frames, or %g s without frames",
                             brief->path, ticks, ticks * capture::kSecondsPerTick));
    return 2;
  }

  const Arguments& arguments_;
  Resolver resolver_;
  std::vector<Suppression> suppressions_;
  bool unreadable_ = false;
};

}  // namespace
}  // namespace tenure::report

int main(int argc, char** argv) try {
  std::ios::sync_with_stdio(false);
  const auto arguments = tenure::report::parse_arguments(tenure::os::start_command(argc, argv));
  return arguments ? tenure::report::Command(*arguments).run() : 0;
} catch (const std::exception& error) {
  tenure::report::complain(error.what());
  return 2;
}
