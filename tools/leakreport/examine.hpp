// The report on one capture.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report.hpp"
#include "resolver.hpp"

namespace tenure::report {

struct Question {
  bool is_about(const std::string& pool) const;

  analysis::Thresholds thresholds;
  std::vector<std::string> pools;       // patterns; none means all
  std::optional<std::string> from, to;  // marks: ask for all that was created between them instead
  bool wants_timeline = false;
};

// Throws Error if a mark is not in the capture.
Report examine(const capture::Capture& capture, const Question& question, Resolver& resolver);

}  // namespace tenure::report
