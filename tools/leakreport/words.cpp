#include "words.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <cmath>
#include <filesystem>

#include "analysis/durations.hpp"
#include "symbols/printable.hpp"

namespace tenure::report {
namespace {

using analysis::Judgement;
using analysis::Member;
using capture::Capture;

std::string use_clause(const Capture& capture, const Judgement& judgement) {
  std::vector<Tick> idle;
  bool ever_used = false;
  std::size_t swept = 0;
  for (const Member& member : judgement.members) {
    idle.push_back(member.idle);
    ever_used |= member.idle < judgement.moment - member.born;
    swept += member.swept ? 1 : 0;
  }
  const std::string longest =
      (idle.size() > 1 ? "up to " : "") + duration(capture, std::ranges::max(idle));
  if (2 * swept > idle.size()) return "only swept by each(), for " + longest;
  if (!judgement.evidence[analysis::kIdle]) {
    return "held for " + std::string(idle.size() > 1 ? "up to " : "") +
           duration(capture, judgement.moment - judgement.members.front().born);
  }
  return ever_used ? "unused for " + longest : "never used after creation, " + longest + " ago";
}

std::string backlog_clause(const Capture& capture, const analysis::Backlog& backlog,
                           std::size_t chore) {
  constexpr const char* states[] = {"without a reference, waiting for collect()",
                                    "left by destroy_later(), waiting for flush()",
                                    "allocated, waiting for construct()"};
  constexpr const char* done[] = {"collected", "flushed", "constructed"};
  return absl::StrFormat("%s for %s%s; ", states[chore], backlog.members.size() > 1 ? "up to " : "",
                         duration(capture, backlog.longest)) +
         (backlog.habit ? absl::StrFormat("others were %s within %s", done[chore],
                                          duration(capture, std::max<Tick>(*backlog.habit, 1)))
                        : absl::StrFormat("never %s in play", done[chore]));
}

std::string ending_of(const Report& report) {
  std::string text;
  for (const auto& [ended, words] : {std::pair{"crash", "ended in a crash"},
                                     std::pair{"violation", "was stopped by a violation"},
                                     std::pair{"checkpoint", "was killed, or is still running"}}) {
    const auto runs = static_cast<std::size_t>(std::ranges::count(report.runs, ended, &Run::ended));
    if (runs == 0) continue;
    text += report.runs.size() == 1 ? absl::StrFormat(" It %s.", words)
                                    : absl::StrFormat(" In %s it %s.", counted(runs, "run"), words);
  }
  const auto brief =
      static_cast<std::size_t>(std::ranges::count(report.runs, true, &Run::too_short));
  if (brief == 0) return text;
  return text + (report.runs.size() == 1
                     ? " The capture is too short to judge."
                     : " Too short to judge: " + counted(brief, "capture") + ".");
}

std::string tally_of(const Report& report) {
  std::uint64_t bytes = 0;
  for (const Finding& finding : report.findings) bytes += finding.leak ? finding.bytes : 0;
  std::uint64_t violations = 0;
  for (const Violation& violation : report.violations) violations += violation.count;
  const std::string adjective = report.compared ? "new or worse " : "";
  const std::size_t suspects = report.findings.size() - report.leaks();

  std::vector<std::string> parts;
  if (violations != 0) parts.push_back(counted(violations, adjective + "violation"));
  if (report.leaks() != 0) {
    parts.push_back(counted(report.leaks(), adjective + "leak") + " (" + size(bytes) + ")");
  } else if (!std::ranges::all_of(report.runs, &Run::too_short)) {
    parts.push_back((parts.empty() ? "No " : "no ") + adjective + "leaks");
  }
  if (suspects != 0) parts.push_back(counted(suspects, adjective + "suspect"));
  if (!report.known.empty()) parts.push_back(number(report.known.size()) + " as before");
  if (!report.fixed.empty()) parts.push_back(number(report.fixed.size()) + " fixed");
  return parts.empty() ? "" : " " + absl::StrJoin(parts, ", ") + ".";
}

}  // namespace

std::string number(std::uint64_t value) {
  return value < 1000 ? std::to_string(value)
                      : absl::StrFormat("%s,%03d", number(value / 1000), value % 1000);
}

std::string counted(std::uint64_t count, const std::string& thing) {
  return number(count) + " " + thing + (count == 1 ? "" : "s");
}

std::string size(std::uint64_t bytes) {
  if (bytes < 1024) return counted(bytes, "byte");
  const int unit = (static_cast<int>(std::bit_width(bytes)) - 1) / 10;
  return absl::StrFormat("%.1f %ciB", std::ldexp(static_cast<double>(bytes), -10 * unit),
                         " KMGTPE"[unit]);
}

std::string duration(double seconds) {
  if (seconds < 59.95) return absl::StrFormat("%.*f s", seconds < 1 ? 2 : 1, seconds);
  const auto whole = static_cast<std::uint64_t>(std::llround(std::min(seconds, 1e15)));
  if (whole < 3600) return absl::StrFormat("%d min %d s", whole / 60, whole % 60);
  if (whole < 2 * 86400) return absl::StrFormat("%d h %d min", whole / 3600, whole / 60 % 60);
  return counted(whole / 86400, "day");
}

std::string duration(const Capture& capture, double ticks) {
  return capture.counts_frames ? counted(static_cast<std::uint64_t>(ticks), "frame")
                               : duration(ticks * capture::kSecondsPerTick);
}

std::string rate(const Capture& capture, double objects_per_tick) {
  // Minutes say nothing about a game that plays itself at full speed.
  const double seconds = capture.seconds_between(0, capture.end);
  const bool by_clock = seconds * 500 > capture.end;
  const double objects = objects_per_tick * (by_clock ? 60 * capture.end / seconds : 1000);
  return "+" +
         (objects < 10 ? absl::StrFormat("%.2g", objects)
                       : number(static_cast<std::uint64_t>(std::llround(objects)))) +
         (by_clock ? " a minute" : " in 1,000 frames");
}

std::string explain(const Capture& capture, const Judgement& judgement) {
  std::vector<std::string> clauses;
  if (judgement.evidence[analysis::kOverdue]) {
    Tick due = judgement.moment;
    for (const Member& member : judgement.members) {
      due = std::min(due, capture.notes[member.object->note].due.value_or(due));
    }
    clauses.push_back("still alive " + duration(capture, judgement.moment - due) +
                      " after expect_destroyed()");
  }
  // Between two marks, a finding has only some of the objects that were judged.
  const auto say_of = [&](const analysis::Members& some, const std::string& clause) {
    analysis::Members shown;
    std::ranges::set_intersection(some, judgement.members, std::back_inserter(shown), {},
                                  &Member::order, &Member::order);
    const bool all = shown.size() == judgement.members.size();
    if (!shown.empty()) clauses.push_back((all ? "" : number(shown.size()) + " of them ") + clause);
    return shown.size();
  };
  say_of(judgement.trapped, "held only by references in objects that hold one another");
  std::size_t waiting = 0;
  for (std::size_t chore = 0; chore < capture::kChores; ++chore) {
    const analysis::Backlog& backlog = judgement.backlogs[chore];
    waiting += say_of(backlog.members, backlog_clause(capture, backlog, chore));
  }
  const bool only_waiting = waiting >= judgement.members.size();
  if (!only_waiting) clauses.push_back(use_clause(capture, judgement));
  if (judgement.evidence[analysis::kOutlivedScope]) {
    clauses.push_back("outlived " + counted(judgement.scopes, "scope") + " (\"" +
                      judgement.scope_name + "\")");
  }
  if (judgement.evidence[analysis::kGrowing]) {
    clauses.push_back("piling up over " + duration(capture, judgement.members.back().born -
                                                                judgement.members.front().born));
  }
  if (const std::uint64_t deaths = only_waiting ? 0 : analysis::count_from(judgement.lifetimes)) {
    const auto usual = static_cast<double>(analysis::bound_of(judgement.lifetimes, 0.9));
    clauses.push_back(absl::StrFormat("%s from here died, %swithin %s", counted(deaths, "other"),
                                      deaths < 10 ? "" : "most ", duration(capture, usual)));
  }
  std::string sentence = absl::StrJoin(clauses, "; ") + ".";
  sentence[0] = absl::ascii_toupper(static_cast<unsigned char>(sentence[0]));
  return sentence;
}

std::string headline(const Finding& finding) {
  const std::string pool = printable(finding.pool);
  const bool plural = finding.count != 1 && pool.ends_with('s');
  return number(finding.count) + (plural ? " " + pool : " in pool \"" + pool + '"') + ", " +
         size(finding.bytes);
}

std::string summary(const Report& report) {
  const auto [frames, seconds] = report.length();
  const std::string& program = report.runs.front().program;
  const bool alike =
      std::ranges::count(report.runs, program, &Run::program) == std::ssize(report.runs);
  return printable(program) + (alike ? ": " : " and others: ") +
         (report.runs.size() > 1 ? counted(report.runs.size(), "run") + ", " : "") +
         duration(seconds) + (frames != 0 ? ", " + counted(frames, "frame") : "") + "." +
         (report.window.empty() ? ""
                                : " Created " + printable(report.window) + " and still alive:") +
         tally_of(report) + ending_of(report);
}

std::string short_path(const std::string& path) {
  static const std::string here = [] {
    std::error_code error;
    return std::filesystem::current_path(error).generic_string() + "/";
  }();
  return here.size() > 2 && path.starts_with(here) ? path.substr(here.size()) : path;
}

std::string place(const Site& site) {
  if (site.line == 0) return "an unknown line";
  return printable(short_path(site.file)) + ":" + std::to_string(site.line);
}

std::string place(const Location& frame) { return printable(short_path(frame.place())); }

std::string objects_of(const Link& link) {
  const std::string label = link.label.empty() ? "" : " \"" + printable(link.label) + '"';
  if (link.count == 1) return printable(link.pool) + label;
  return number(link.count) + " × " + printable(link.pool) +
         (label.empty() ? "" : " such as" + label);
}

std::string details(const Finding& finding) {
  std::string text =
      absl::StrFormat("%s. %s\ncreated at %s  %s\n", headline(finding), printable(finding.why),
                      place(finding.site), printable(finding.site.function));
  for (const Location* frame : finding.stack) {
    text += "      from " + place(*frame) + "  " + printable(frame->function) + "\n";
  }
  for (const Holder& holder : finding.holders) {
    absl::StrAppendFormat(&text, "held at %s  %s (%s)\n", place(holder.site),
                          printable(holder.name), counted(holder.count, "ref"));
  }
  for (const Request& request : finding.requests) {
    absl::StrAppendFormat(&text, "asked at %s  %s (%s)\n", place(request.site),
                          printable(request.site.function), counted(request.count, "call"));
  }
  for (const Example& example : finding.examples) {
    if (!example.label.empty()) text += "such as \"" + printable(example.label) + "\"\n";
  }
  return text;
}

}  // namespace tenure::report
