// Files of `leak:PATTERN` lines, as LeakSanitizer has them. A bad one throws Error.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report.hpp"

namespace tenure::report {

// Whether the whole text fits a pattern in which only * is special.
bool matches_wildcards(std::string_view pattern, std::string_view text);

std::vector<Suppression> parse_suppressions(std::string_view text, const std::string& file);

// Drops the findings that a line matches, and counts them with the first such line.
void suppress(Report& report, std::vector<Suppression> suppressions);

}  // namespace tenure::report
