#include "model/shadow.hpp"

#include <algorithm>

#include "tenure/fuzz.hpp"

namespace tenure::model {

using fuzz::require;

Shadow::Shadow(const Kind& its_kind, Settings its_settings)
    : kind(&its_kind), settings(std::move(its_settings)) {}

Object* Shadow::issued(Bits handle) const {
  const auto found = issued_.find(handle);
  return found != issued_.end() ? found->second : nullptr;
}

Object* Shadow::live(Bits handle) const {
  Object* object = issued(handle);
  return object != nullptr && object->state == State::live ? object : nullptr;
}

std::vector<Object*> Shadow::those(State state) const {
  std::vector<Object*> objects;
  for (const auto& [index, slot] : slots) {
    if (slot.owner != nullptr && slot.owner->state == state) objects.push_back(slot.owner);
  }
  return objects;
}

std::size_t Shadow::slot_limit() const {
  const std::size_t indices = std::size_t{1} << kind->index_bits;
  return kind->grows ? indices : std::min(indices, settings.capacity);
}

std::size_t Shadow::slots_taken() const {
  return count(State::constructing) + count(State::live) + count(State::waiting) +
         count(State::doomed) + count(State::destructing) + retired;
}

bool Shadow::at_max_size() const {
  return count(State::live) + count(State::constructing) >= settings.options.max_size;
}

std::vector<Site> Shadow::open_leases() const {
  std::vector<Site> sites;
  for (const Loop& loop : loops) sites.push_back(loop.site);
  for (const auto& [index, slot] : slots) {
    if (slot.owner == nullptr) continue;
    sites.insert(sites.end(), slot.owner->leases.begin(), slot.owner->leases.end());
  }
  return sites;
}

void Shadow::enter(Object& object, State next) {
  if (object.state != State::unborn) --counts_[static_cast<std::size_t>(object.state)];
  ++counts_[static_cast<std::size_t>(next)];
  object.state = next;
  peak = std::max(peak, count(State::live));
}

void Shadow::publish(Object& object, Bits handle) {
  require(issued_.emplace(handle, &object).second, "no handle is issued twice");
  require(index_of(handle) < slot_limit(), "an index is within the pool's limit");
  object.handle = handle;
  Slot& slot = slot_of(object);
  require(slot.owner == nullptr, "a slot has one object at a time");
  slot.owner = &object;
  ++slot.owners;
  history.push_back(&object);
  enter(object, State::live);
}

void Shadow::kill(Object& object, State next, Site site, std::uint64_t fence) {
  object.killed = site;
  object.fence = fence;
  slot_of(object).last_killed = &object;
  enter(object, next);
}

void Shadow::vacate(Object& object) {
  Slot& slot = slot_of(object);
  slot.owner = nullptr;
  const std::uint64_t generations = (std::uint64_t{1} << kind->generation_bits) - 1;
  if (slot.owners == generations) ++retired;
  enter(object, State::gone);
}

std::optional<Fault> Shadow::misuse(Bits handle, bool leasing) const {
  if (handle == 0) return Fault{ViolationKind::null_handle, {}};
  const Object* object = issued(handle);
  if (object == nullptr) return Fault{ViolationKind::foreign_handle, {}};
  if (!leasing && (object->state == State::destructing || object->swept)) return std::nullopt;

  Fault fault{leasing ? ViolationKind::stale_handle : ViolationKind::double_destroy, {}};
  const Slot& slot = slots.at(index_of(handle));
  if (slot.last_killed == object) fault.places = {object->created, object->killed};
  if (leasing && slot.owner != nullptr && slot.owner->state == State::live) {
    fault.places.push_back(slot.owner->created);
  }
  return fault;
}

Fault Shadow::exhaustion() const {
  Fault fault{ViolationKind::pool_exhausted, {}};
  for (const Object* object : those(State::live)) fault.places.push_back(object->created);
  return fault;
}

Fault Shadow::destroyed_under_lease(const Object& object) {
  Fault fault{ViolationKind::destroy_under_lease, object.leases};
  fault.places.push_back(object.created);
  return fault;
}

}  // namespace tenure::model
