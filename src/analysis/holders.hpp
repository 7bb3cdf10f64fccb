// Who holds a counted object. A moment is the start of a tick.
#pragma once

#include <map>
#include <vector>

#include "analysis/population.hpp"

namespace tenure::analysis {

using capture::Holder;

// The references to an object. If it had just lost them all, those that went last.
std::vector<const Holder*> last_holders(const Capture& capture, const Object& object, Tick moment);

// Since when a counted object has had no reference, if it has none.
std::optional<Tick> garbage_since(const Capture& capture, const Object& object, Tick moment);

// An object, and a reference to it that lies in the next step's object, if there is a next step.
struct Step {
  const Object* object;
  const Holder* holder;  // null if references are not what keeps the object
};

// The way from an object up to what keeps it alive: the shortest to a root, or else one to a loop.
struct Ancestry {
  Ancestry(const Capture& capture, const Object& object, Tick moment);

  std::vector<Step> chain;  // begins with the object itself, and ends at the root or on the loop
  std::vector<Step> loop;   // its last reference lies in its first object
};

// Finds the objects that are held only by references in objects that hold one another.
class Cycles {
 public:
  explicit Cycles(const Capture& capture) : capture_(capture) {}

  Members among(const Members& members, Tick moment);

 private:
  const Capture& capture_;
  std::map<Tick, std::vector<bool>> trapped_;  // by moment and object
};

}  // namespace tenure::analysis
