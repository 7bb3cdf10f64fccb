#pragma once

#include "report.hpp"

namespace tenure::report {

// Leaves in `report` only what is new or worse than in `earlier`, and lists the rest as known or
// fixed. Throws Error if a finding lacks the symbols that its fingerprint needs.
void compare(Report& report, const Report& earlier);

}  // namespace tenure::report
