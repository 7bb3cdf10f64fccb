#include "model/shadow.hpp"

#include <algorithm>
#include <utility>

#include "tenure/fuzz.hpp"

namespace tenure::model {

using fuzz::require;

Shadow::Shadow(const Kind& its_kind, Settings its_settings)
    : kind(&its_kind), settings(std::move(its_settings)) {}

std::uint64_t Shadow::generations() const {
  return (std::uint64_t{1} << std::min(kind->generation_bits, 29U)) - 1;
}

std::uint64_t Shadow::rank_of(Bits handle) const {
  const std::uint64_t generation = generation_of(handle);
  if (generation == 0 || generation > generations()) return generations();
  return (generation + generations() - first_generation) % generations();
}

Bits Shadow::handle_of(std::uint64_t index, std::uint64_t rank) const {
  return index << kind->generation_bits | (1 + (first_generation - 1 + rank) % generations());
}

std::uint64_t Shadow::owners(std::uint64_t index) const {
  const auto found = slots.find(index);
  return found != slots.end() ? found->second.owners : 0;
}

bool Shadow::may_claim(Bits handle) const {
  if (index_of(handle) >= slot_limit() || rank_of(handle) == generations()) return false;
  const auto found = slots.find(index_of(handle));
  return found == slots.end() ||
         (found->second.owner == nullptr && found->second.owners <= rank_of(handle));
}

Object* Shadow::issued(Bits handle) const {
  const auto found = issued_.find(handle);
  return found != issued_.end() ? found->second : nullptr;
}

Object* Shadow::in(State state, Bits handle) const {
  Object* object = issued(handle);
  return object != nullptr && object->state == state ? object : nullptr;
}

std::vector<Object*> Shadow::those(State state) const {
  std::vector<Object*> objects;
  objects.reserve(count(state));
  for (const auto& [index, slot] : slots) {
    if (slot.owner != nullptr && slot.owner->state == state) objects.push_back(slot.owner);
  }
  return objects;
}

std::size_t Shadow::bodies() const {
  return count(State::constructing) + count(State::live) + count(State::waiting) +
         count(State::doomed) + count(State::destructing) + count(State::husk);
}

std::size_t Shadow::slot_limit() const {
  const std::size_t indices = std::min<std::size_t>(std::size_t{1} << kind->index_bits, UINT32_MAX);
  return kind->grows ? indices : std::min(indices, settings.capacity);
}

std::size_t Shadow::slots_owned() const {
  return count(State::allocated) + count(State::constructing) + count(State::live);
}

std::size_t Shadow::slots_taken() const { return count(State::allocated) + bodies() + retired; }

std::vector<Site> Shadow::open_leases(const Object* excused) const {
  std::vector<Site> sites = spans;
  for (const Loop& loop : loops) {
    const bool is_there = excused != nullptr && loop.visiting != nullptr &&
                          index_of(loop.visiting->handle) == index_of(excused->handle);
    is_there ? void(excused = nullptr) : sites.push_back(loop.site);
  }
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

void Shadow::give_slot(Object& object, Bits handle, bool chosen) {
  require(issued_.emplace(handle, &object).second, "no handle is issued twice");
  require(index_of(handle) < slot_limit(), "an index is within the pool's limit");
  if (first_generation == 0) first_generation = generation_of(handle);
  object.handle = handle;
  Slot& slot = slot_of(object);
  require(slot.owner == nullptr, "a slot has one object at a time");
  require(chosen || rank_of(handle) == slot.owners, "a slot goes through its generations in order");
  slot.owner = &object;
  slot.owners = rank_of(handle) + 1;
}

void Shadow::take_slot_back(Object& object, std::uint64_t owners_before) {
  issued_.erase(object.handle);
  slot_of(object).owner = nullptr;
  slot_of(object).owners = owners_before;
}

void Shadow::kill(Object& object, State next, Site site, std::uint64_t fence) {
  object.killed = site;
  object.fence = fence;
  slot_of(object).last_killed = &object;
  enter(object, next);
}

void Shadow::release(Object& object) {
  if (object.state != State::husk || object.refs != 0) return;
  Slot& slot = slot_of(object);
  slot.owner = nullptr;
  if (kind->packed) slot.address = nullptr;
  if (slot.owners == generations()) ++retired;
  enter(object, State::gone);
}

void Shadow::vacate(Object& object) {
  enter(object, State::husk);
  release(object);
}

void Shadow::forget_addresses() {
  for (auto& [index, slot] : slots) slot.address = nullptr;
}

std::optional<Fault> Shadow::misuse(Bits handle, bool leasing) const {
  if (handle == 0) return Fault{ViolationKind::null_handle, {}};
  if (rank_of(handle) >= owners(index_of(handle))) return Fault{ViolationKind::foreign_handle, {}};
  Fault fault{leasing ? ViolationKind::stale_handle : ViolationKind::double_destroy, {}};
  const Object* object = issued(handle);
  if (object == nullptr) return fault;  // create_at() has passed over it
  if (object->state <= State::constructing) {
    fault.kind = ViolationKind::unconstructed_handle;
    if (object->promised) fault.places = {object->created};
    return fault;
  }
  if (!leasing && (object->state == State::destructing || object->swept)) return std::nullopt;

  const Slot& slot = slots.at(index_of(handle));
  const bool has_heir = slot.owner != nullptr && slot.owner->state <= State::live;
  if (slot.last_killed == object && slot.owners == rank_of(handle) + (has_heir ? 2 : 1)) {
    fault.places = {object->created, object->killed};
  }
  if (leasing && has_heir && slot.owner->is_tracked()) fault.places.push_back(slot.owner->created);
  return fault;
}

Fault Shadow::destroyed_under_lease(const Object& object) {
  Fault fault{ViolationKind::destroy_under_lease, object.leases};
  fault.places.push_back(object.created);
  return fault;
}

}  // namespace tenure::model
