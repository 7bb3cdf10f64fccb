// Summaries of a run whose size does not depend on its length.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "capture/format.hpp"

namespace tenure::detail {

using capture::Histogram;
using capture::Span;
using capture::Tick;

// A count over time, in spans of 2^shift ticks. When it is full, neighbouring spans merge.
struct Series {
  // Every tick from `filled` up to `until` ended with this count.
  void extend(Tick until, std::uint32_t count) {
    if (until <= filled) return;
    while ((until - 1) >> shift >= spans.size()) halve();
    const Span span{count, count};
    std::size_t first = filled >> shift;
    if (filled % (Tick{1} << shift) != 0) {
      spans[first] = spans[first].merged(span);
      ++first;
    }
    for (std::size_t i = first; i <= (until - 1) >> shift; ++i) spans[i] = span;
    filled = until;
  }

  std::size_t spans_filled() const { return filled == 0 ? 0 : ((filled - 1) >> shift) + 1; }

  Tick filled;
  std::uint32_t shift;
  capture::Spans spans;

 private:
  void halve() {
    const std::size_t count = std::min(spans_filled(), spans.size());
    for (std::size_t i = 0; i < count; i += 2) {
      spans[i / 2] = i + 1 < count ? spans[i].merged(spans[i + 1]) : spans[i];
    }
    ++shift;
  }
};

// When every 2^shift-th frame ended, in microseconds from the start of the program.
struct FrameTimes {
  void add(Tick frame, std::uint64_t microseconds) {
    last = microseconds;
    if (frame >> shift >= samples.size()) {
      for (std::size_t i = 0; i < samples.size() / 2; ++i) samples[i] = samples[2 * i];
      ++shift;
    }
    if (frame % (Tick{1} << shift) == 0) samples[frame >> shift] = microseconds;
  }

  std::uint32_t shift;
  std::uint64_t last;
  std::array<std::uint64_t, capture::kClockSamples> samples;
};

}  // namespace tenure::detail
