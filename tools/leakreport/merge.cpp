#include "merge.hpp"

#include <tuple>

namespace tenure::report {
namespace {

auto gravity(const Finding& finding) {
  return std::tuple(finding.leak, finding.bytes, finding.count);
}

}  // namespace

void add_violation(std::vector<Violation>& violations, const Violation& violation) {
  const auto same = std::ranges::find_if(violations, [&](const Violation& other) {
    return other.kind == violation.kind && other.pool == violation.pool;
  });
  if (same == violations.end()) return violations.push_back(violation);
  same->count += violation.count;
  for (const Violation::Case& added : violation.cases) {
    const auto known = std::ranges::find_if(same->cases, [&](const Violation::Case& other) {
      return other.site.line == added.site.line && other.site.file == added.site.file;
    });
    if (known == same->cases.end()) {
      same->cases.push_back(added);
    } else {
      known->count += added.count;
    }
  }
}

void add_warning(std::vector<Warning>& warnings, const Warning& warning) {
  if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
}

void Merger::add(Report report) {
  if (merged_.findings.empty()) merged_.findings.reserve(report.findings.size());
  for (Finding& finding : report.findings) {
    finding.run = merged_.runs.size();
    const std::optional<std::size_t> number = findings_.find(finding);
    findings_.add(finding, number.value_or(merged_.findings.size()));
    if (!number) {
      merged_.findings.push_back(std::move(finding));
      continue;
    }
    Finding& known = merged_.findings[*number];
    finding.runs = ++known.runs;
    if (gravity(finding) > gravity(known)) known = std::move(finding);
  }
  for (const PoolTotals& pool : report.pools) pools_[pool.name].add(pool, false);
  for (const Violation& violation : report.violations) add_violation(merged_.violations, violation);
  for (const Warning& warning : report.warnings) add_warning(merged_.warnings, warning);
  if (!merged_.timeline) merged_.timeline = std::move(report.timeline);
  merged_.window = report.window;
  merged_.runs.push_back(report.runs.front());
}

Report Merger::finish() && {
  for (const auto& [name, pool] : pools_) merged_.pools.push_back(pool);
  std::ranges::stable_sort(merged_.findings, std::greater(), gravity);
  return std::move(merged_);
}

}  // namespace tenure::report
