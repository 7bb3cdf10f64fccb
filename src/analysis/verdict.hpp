// Evidence to verdicts.
#pragma once

#include <bitset>
#include <cstddef>
#include <optional>

#include "analysis/evidence.hpp"

namespace tenure::analysis {

enum Evidence : std::size_t { kIdle, kOutlivedScope, kOverdue, kGrowing, kOutlier };
constexpr const char* kEvidenceNames[] = {"idle", "outlived-scope", "overdue", "growing",
                                          "outlier"};

struct Judgement {
  bool leak = false;  // or else a suspect
  std::bitset<std::size(kEvidenceNames)> evidence;
  Tick moment = 0;         // at which the group was judged
  Members members;         // the objects in question, without their healthy siblings
  Histogram lifetimes{};   // of the siblings that had died
  std::size_t scopes = 0;  // that were outlived
  std::string scope_name;  // of the latest
};

// Nothing, if the group is healthy.
std::optional<Judgement> judge(const Capture& capture, const Group& group, Tick play_ended,
                               const Thresholds& thresholds);

}  // namespace tenure::analysis
