#include "compare.hpp"

#include <cmath>
#include <utility>

#include "origin_index.hpp"

namespace tenure::report {
namespace {

// How many times longer `now` is, or 1.
double stretch(Length now, Length then) {
  const double ratio = now.frames != 0 && then.frames != 0
                           ? static_cast<double>(now.frames) / static_cast<double>(then.frames)
                           : now.seconds / std::max(then.seconds, 0.01);
  return std::max(ratio, 1.0);
}

// Beyond what another run of the same program could give: half as much again, and chance.
bool exceeds(std::uint64_t now, std::uint64_t then, double stretched) {
  const auto earlier = static_cast<double>(then);
  return static_cast<double>(now) > (1.5 * earlier + 3 * std::sqrt(earlier)) * stretched;
}

bool is_known(const Violation& now, const Violation& then, double stretched) {
  const auto seen = [&](const Violation::Case& added) {
    return std::ranges::any_of(then.cases, [&](const Violation::Case& old) {
      return old.site.function == added.site.function;
    });
  };
  return now.kind == then.kind && now.pool == then.pool && std::ranges::all_of(now.cases, seen) &&
         now.cases.size() <= then.cases.size() && !exceeds(now.count, then.count, stretched);
}

}  // namespace

void compare(Report& report, const Report& earlier) {
  OriginIndex old;
  std::vector<bool> remains;
  for (const Finding& finding : earlier.findings) {
    need_symbols(finding, "comparisons");
    old.add(finding, remains.size());
    remains.push_back(false);
  }
  for (Finding& now : std::exchange(report.findings, {})) {
    need_symbols(now, "comparisons");
    now.change = Change::added;
    if (const std::optional<std::size_t> number = old.find(now)) {
      const Finding& then = earlier.findings[*number];
      const double stretched =
          stretch(report.runs[now.run].length(), earlier.runs[then.run].length());
      const bool worse =
          now.leak == then.leak ? exceeds(now.count, then.count, stretched) : now.leak;
      now.change = worse ? Change::worse : Change::same;
      now.previous_count = then.count;
      remains[*number] = now.leak || !then.leak;
    }
    (now.change == Change::same ? report.known : report.findings).push_back(std::move(now));
  }
  // A run that is too short to judge fixes nothing.
  const bool judged = !std::ranges::all_of(report.runs, &Run::too_short);
  for (std::size_t i = 0; judged && i < remains.size(); ++i) {
    if (!remains[i]) report.fixed.emplace_back(earlier.findings[i]).change = Change::fixed;
  }

  const double stretched = stretch(report.length(), earlier.length());
  for (Violation& now : std::exchange(report.violations, {})) {
    const bool known = std::ranges::any_of(
        earlier.violations, [&](const Violation& then) { return is_known(now, then, stretched); });
    (known ? report.known_violations : report.violations).push_back(std::move(now));
  }
  report.compared = true;
}

}  // namespace tenure::report
