// Evidence to verdicts.
#pragma once

#include <bitset>
#include <cstddef>
#include <optional>

#include "analysis/backlog.hpp"
#include "analysis/evidence.hpp"
#include "analysis/holders.hpp"
#include "analysis/moments.hpp"

namespace tenure::analysis {

enum Evidence : std::size_t {
  kIdle,
  kOutlivedScope,
  kOverdue,
  kGrowing,
  kOutlier,
  kCycle,
  kUncollected,  // these three are in the order of capture::Chore
  kUnflushed,
  kUnconstructed
};
constexpr const char* kEvidenceNames[] = {"idle",        "outlived-scope", "overdue",
                                          "growing",     "outlier",        "cycle",
                                          "uncollected", "unflushed",      "unconstructed"};

struct Judgement {
  bool leak = false;  // or else a suspect
  std::bitset<std::size(kEvidenceNames)> evidence;
  Tick moment = 0;         // at which the group was judged
  Members members;         // the objects in question, without their healthy siblings
  Histogram lifetimes{};   // of the siblings that had died
  std::size_t scopes = 0;  // that were outlived
  std::string scope_name;  // of the latest
  Members trapped;         // those with the evidence `cycle`
  std::array<Backlog, capture::kChores> backlogs;
};

// Nothing, if the group is healthy.
std::optional<Judgement> judge(const Moments& moments, Cycles& cycles,
                               const Thresholds& thresholds);

}  // namespace tenure::analysis
