// Many reports into one, in memory that follows the distinct findings and not the runs.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "origin_index.hpp"
#include "report.hpp"

namespace tenure::report {

class Merger {
 public:
  void add(Report report);
  // With the worst first.
  Report finish() &&;

 private:
  Report merged_;
  OriginIndex findings_;
  std::map<std::string, PoolTotals> pools_;
};

void add_violation(std::vector<Violation>& violations, const Violation& violation);
void add_warning(std::vector<Warning>& warnings, const Warning& warning);

}  // namespace tenure::report
