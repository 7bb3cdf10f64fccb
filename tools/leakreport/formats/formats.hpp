// The ways of writing a report. Text from the program stays text in each of them.
#pragma once

#include <cstddef>
#include <ostream>

#include "report.hpp"
#include "resolver.hpp"

namespace tenure::report {

struct TextStyle {
  std::size_t columns = 80;
  bool colour = false;
  bool all = false;  // every suspect, and whole stacks
};

void write_text(std::ostream& out, const Report& report, const TextStyle& style);
void write_json(std::ostream& out, const Report& report);
void write_html(std::ostream& out, const Report& report);
void write_sarif(std::ostream& out, const Report& report);
void write_junit(std::ostream& out, const Report& report);
void write_folded(std::ostream& out, const Report& report);

// Reads as much of what write_json() wrote as a comparison needs. Throws Error.
Report parse_baseline(const std::string& text, const std::string& file, Resolver& resolver);

}  // namespace tenure::report
