// Finding when play ended, so that cleaning up on the way out hides nothing.
#pragma once

#include <optional>
#include <span>

#include "analysis/population.hpp"

namespace tenure::analysis {

// When most of the program emptied for good, as it does on a return to the menu; or else the end.
Tick end_of_play(const Capture& capture, std::span<const Group> groups);

// A group at the moments at which it is judged.
struct Moments {
  Moments(const Capture& capture, const Group& group, Tick end_of_play);

  const Population& in_play() const { return before_cleanup ? *before_cleanup : last; }

  Tick play_ended;
  Population last;
  std::optional<Population> before_cleanup;  // of its old objects on the way out, if there was one
  std::optional<Population> before_flush;    // the same, of what destroy_later() had left
};

}  // namespace tenure::analysis
