// The clock, and marks on it.
#include "tracker/timeline.hpp"

#include <limits>

#include "tenure/timeline.hpp"
#include "tracker/leases.hpp"
#include "tracker/recorder.hpp"
#include "tracker/stacks.hpp"

namespace tenure::detail {
namespace {

constexpr Tick kLastTick = std::numeric_limits<Tick>::max() - 1;
constexpr Tick kLeaseReviewPeriod = 16;
constexpr std::size_t kFirstMarksKept = 128;

void advance_to(std::uint64_t tick) {
  const Tick before = records.clock.now;
  refresh_modules();
  if (tick / kLeaseReviewPeriod != before / kLeaseReviewPeriod) review_leases();
  records.clock.now = static_cast<Tick>(std::clamp<std::uint64_t>(tick, before, kLastTick));
}

}  // namespace

bool follow_the_time() {
  if (records.clock.counts_frames) return false;
  const TrackerLock lock;
  if (records.clock.counts_frames) return false;
  constexpr auto microseconds_per_tick = static_cast<std::uint64_t>(capture::kSecondsPerTick * 1e6);
  static const std::uint64_t began = elapsed_microseconds();
  advance_to(1 + (elapsed_microseconds() - began) / microseconds_per_tick);
  return true;
}

void end_frame() {
  this_thread();  // gives it a stack for signals
  const TrackerLock lock;
  Clock& clock = records.clock;
  if (!clock.counts_frames) {
    clock.base = clock.now;
    clock.counts_frames = true;
  }
  clock.frame_times.add(clock.since_start(clock.now) + 1, elapsed_microseconds());
  advance_to(std::uint64_t{clock.now} + 1);
  recorder::on_frame();
}

// The first marks stay; the later ones take turns in the rest of the table.
void add_mark(Text name) {
  static std::uint64_t count = 0;
  const TrackerLock lock;
  const auto fill = [&](MarkRecord& mark) {
    mark.name.assign(name);
    mark.tick = records.clock.now;
  };
  if (count < kMostMarks) {
    records.marks.add(fill);
  } else {
    fill(records.marks[kFirstMarksKept + (count - kMostMarks) % (kMostMarks - kFirstMarksKept)]);
  }
  ++count;
}

}  // namespace tenure::detail
