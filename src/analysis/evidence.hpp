// Each kind of evidence, found on its own. docs/leak-reports.md gives the rules in words.
#pragma once

#include <cstddef>

#include "analysis/population.hpp"

namespace tenure::analysis {

struct Thresholds {
  // Without frames, one is taken to last a thirtieth of a second.
  std::uint64_t few_frames(const Capture& capture) const {
    return capture.counts_frames ? overdue_frames : std::uint64_t{overdue_frames} * 10 / 3;
  }

  Tick shortest_run = 200;    // less is too short to judge
  double idle_share = 0.25;   // of the run, without a use
  double growth_share = 0.2;  // of the run, over which a count must rise
  double outlier_factor = 2;  // times the lifetime of nearly all siblings
  Tick overdue_frames = 30;   // after expect_destroyed(); also the longest that a lease should last
  Tick scope_ticks = 60;      // after the end of a scope
};

// The members that have gone unused for far longer than any of their kind is known to rest.
Members unused(const Population& population, const Members& members);

// Drops the members of an open scope, if their kind has lasted through such a scope and died with
// it.
Members without_tenants(const Population& population, const Members& members);

// Whether the objects get leases while they are needed, so that visits by each() prove nothing.
bool is_leased_while_needed(const Population& population, const Members& members);

// Those of some members that are past the age at which their kind still dies.
struct Veterans {
  Veterans(const Population& population, const Members& candidates);

  Members members;
  std::uint64_t age;  // the least
};

// Whether births that are spread over at least so many occasions go on, unslowed, up to `horizon`.
bool keeps_rising(const Members& members, Tick horizon, std::size_t least_occasions,
                  Tick least_span);

bool is_growing(const Population& population, const Veterans& veterans, Tick play_ended,
                const Thresholds& thresholds);

// Whether members keep falling out of use, whenever they were born.
bool keep_being_dropped(const Population& population, Members members,
                        const Thresholds& thresholds);

// Whether the veterans are too old to be the tail of their siblings' lifetimes.
bool are_outliers(const Population& population, const Veterans& veterans,
                  const Thresholds& thresholds);

struct Outlivers {
  Outlivers(const Population& population, const Members& candidates, const Thresholds& thresholds);

  Members members;             // unused since their scopes ended
  std::size_t scopes = 0;      // how many of those there are
  bool against_habit = false;  // their siblings, in other scopes too, die in time
  bool habitual = false;       // every new scope leaves some, and none is used again
};

Members overdue(const Population& population, const Thresholds& thresholds);

}  // namespace tenure::analysis
