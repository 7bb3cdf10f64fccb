// When a pool will run out, if the program goes on as it did.
#pragma once

#include <cstdint>
#include <optional>

#include "analysis/verdict.hpp"

namespace tenure::analysis {

// In objects a tick; 0 without the evidence `growing`.
double growth_rate(const Judgement& judgement);

// Both give ticks from the end of the capture, or nothing for over a thousand times its length.
std::optional<double> time_to_fill(const Capture& capture, const capture::Pool& pool,
                                   std::uint64_t live, double growth);
std::optional<double> time_to_wear_out(const Capture& capture, const capture::Pool& pool);

}  // namespace tenure::analysis
