// A group as it stood at one moment.
#pragma once

#include <optional>
#include <vector>

#include "analysis/group.hpp"

namespace tenure::analysis {

struct Member {
  std::pair<Tick, const Object*> order() const { return {born, object}; }

  const Object* object;
  Tick born;
  Tick idle;   // since its last lease
  bool swept;  // each() still visits it
  bool kept;
};
using Members = std::vector<Member>;  // in order(): the oldest first

struct Population {
  Population(const Capture& source, const Group& whole, Tick moment);

  Tick age(const Member& member) const { return now - member.born; }
  // For how long a member's scope has been over.
  std::optional<Tick> past_scope(const Member& member) const;

  const Capture& capture;
  const Group& group;
  Tick now;
  Members members;
  // Of the objects that had died by now.
  Histogram lifetimes, idle_at_death, scope_lags;
  // How long each member had been idle when it was last used.
  Histogram rests{};
};

template <class Test>
Members those(const Members& members, Test test) {
  Members chosen;
  std::ranges::copy_if(members, std::back_inserter(chosen), test);
  return chosen;
}

}  // namespace tenure::analysis
