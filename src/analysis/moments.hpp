// Finding when play ended, so that cleaning up on the way out hides nothing.
#pragma once

#include <optional>
#include <span>

#include "analysis/group.hpp"

namespace tenure::analysis {

// When most of the program emptied for good, as it does on a return to the menu; or else the end.
Tick end_of_play(const Capture& capture, std::span<const Group> groups);

// The moment before a group's old objects were cleaned up on the way out, if they were.
std::optional<Tick> before_cleanup(const Capture& capture, const Group& group, Tick play_ended);

}  // namespace tenure::analysis
