// Numbers and findings in words, for every format that people read.
#pragma once

#include <cstdint>
#include <string>

#include "report.hpp"

namespace tenure::report {

std::string number(std::uint64_t value);                             // "36,000"
std::string counted(std::uint64_t count, const std::string& thing);  // "2 leaks"
std::string size(std::uint64_t bytes);                               // "6.4 MiB"
std::string duration(double seconds);                                // "10 min 1 s"
std::string duration(const capture::Capture& capture, double ticks);

// One sentence, with numbers.
std::string explain(const capture::Capture& capture, const analysis::Judgement& judgement);
std::string rate(const capture::Capture& capture, double objects_per_tick);

// These are safe to print.
std::string headline(const Finding& finding);  // "412 textures, 6.4 MiB"
std::string summary(const Report& report);     // "arena: 10 min 1 s, 36,000 frames. 2 leaks ..."
std::string place(const Site& site);           // "src/gfx.cpp:88"
std::string place(const Location& frame);
std::string objects_of(const Link& link);  // meshes "rock", or 12 × nodes
// The whole of a finding, on several lines.
std::string details(const Finding& finding);

// Relative to the working directory, if it is inside.
std::string short_path(const std::string& path);

}  // namespace tenure::report
