#include "analysis/forecast.hpp"

namespace tenure::analysis {
namespace {

std::optional<double> time_to_reach(const Capture& capture, std::uint64_t limit,
                                    std::uint64_t count, double rate) {
  if (limit == 0 || rate <= 0) return std::nullopt;
  const double ticks = static_cast<double>(limit - std::min(count, limit)) / rate;
  return ticks <= 1000.0 * capture.end ? std::optional(ticks) : std::nullopt;
}

}  // namespace

double growth_rate(const Judgement& judgement) {
  if (!judgement.evidence[kGrowing]) return 0;
  const Members& members = judgement.members;
  // From the second half, as the first may hold an initial load.
  const Tick middle = members.front().born + (members.back().born - members.front().born) / 2;
  const auto later = std::ranges::upper_bound(members, middle, {}, &Member::born);
  if (later == members.end()) return 0;
  return static_cast<double>(members.end() - later) / (members.back().born - later[-1].born);
}

std::optional<double> time_to_fill(const Capture& capture, const capture::Pool& pool,
                                   std::uint64_t live, double growth) {
  return time_to_reach(capture, pool.limit, live, growth);
}

std::optional<double> time_to_wear_out(const Capture& capture, const capture::Pool& pool) {
  const std::uint64_t issued = pool.created - std::min(pool.created_before, pool.created);
  // A pool that is made anew for each level starts with fresh handles.
  if (pool.created_before != 0 && pool.since > capture.end / 2) return std::nullopt;
  // What it created only to fill up says nothing of a rate.
  const auto replaced = static_cast<double>(issued - std::min(pool.peak, issued));
  return time_to_reach(capture, pool.handles, issued, replaced / (capture.end - pool.since + 1.0));
}

}  // namespace tenure::analysis
