// Objects that have waited too long for collect(), flush() or construct().
#pragma once

#include "analysis/evidence.hpp"

namespace tenure::analysis {

struct Backlog {
  Backlog() = default;
  Backlog(const Population& population, capture::Chore chore, const Thresholds& thresholds);

  Members members;            // none, if the chore is being done
  Tick longest = 0;           // of their waits
  std::optional<Tick> habit;  // the longest wait that has ended in their pool, if any has
  bool rising = false;
  bool leak = false;
};

// Whether a member is only waiting, so that its age and idleness say nothing of who needs it.
bool merely_waits(const Population& population, const Member& member);

}  // namespace tenure::analysis
