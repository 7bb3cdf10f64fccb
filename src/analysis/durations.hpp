// Questions about histograms of durations, and about runs of ticks.
#pragma once

#include <cstdint>
#include <numeric>
#include <span>

#include "capture/format.hpp"

namespace tenure::analysis {

using capture::bucket_floor;
using capture::bucket_of;
using capture::Histogram;
using capture::Tick;

// How many durations are in this bucket or a later one.
inline std::uint64_t count_from(const Histogram& histogram, std::size_t bucket = 0) {
  return std::accumulate(histogram.begin() + static_cast<std::ptrdiff_t>(bucket), histogram.end(),
                         std::uint64_t{0});
}

// The first bucket that has `share` of all the durations before it.
inline std::size_t bucket_above(const Histogram& histogram, double share) {
  const double wanted = share * static_cast<double>(count_from(histogram));
  std::size_t bucket = 0;
  for (std::uint64_t seen = 0; static_cast<double>(seen) < wanted && bucket < histogram.size();) {
    seen += histogram[bucket++];
  }
  return bucket;
}

// A duration that `share` of them are shorter than.
inline std::uint64_t bound_of(const Histogram& histogram, double share) {
  return bucket_floor(bucket_above(histogram, share));
}

// The first bucket from which hardly anything ends: of all that lasted so long, the `ended` are at
// most one in nine, and the rest are `going`.
inline std::size_t point_of_no_return(const Histogram& ended, const Histogram& going) {
  std::uint64_t ends = count_from(ended);
  std::uint64_t rest = count_from(going);
  std::size_t bucket = 0;
  for (; ends > rest / 8; ++bucket) {
    ends -= ended[bucket];
    rest -= going[bucket];
  }
  return bucket;
}

// `a - b`, or 0.
inline Tick before(Tick a, std::uint64_t b) { return b < a ? a - static_cast<Tick>(b) : 0; }

}  // namespace tenure::analysis
