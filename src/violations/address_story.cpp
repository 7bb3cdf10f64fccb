// What tenure adds to a report of AddressSanitizer.
#include <cstdio>

#include "violations/stories.hpp"

namespace tenure::detail {
namespace {

using Location = SlotMemory::Location;

void tell_object(Story& story, const PoolRecord& pool, const Location& location) {
  const ObjectRecord& object = pool.object(location.slot);
  const std::string name = name_of(pool, location.slot);
  if (location.offset >= location.object_size) {
    story.say("It is %d bytes past the end of %s, of %d bytes.",
              location.offset - location.object_size, name, location.object_size);
  } else if (location.moved_away && !pool.issuer.dead && pool.memory.was_used(location.place)) {
    story.say("It is where %s was before the pool %s: a pointer outlived its lease.", name,
              location.was_larger ? "shrank" : "grew");
  } else if (object.is_live()) {
    story.say("It is in %s, which is not leased now: a pointer outlived its lease.", name);
  } else {
    story.say("It is in %s, which was destroyed.", name);
  }
  object.is_live() ? story.creation("created at", pool.creation_of(location.slot))
                   : story.death(object);
}

void tell_location(Story& story, const PoolRecord& pool, const Location& location) {
  const Slot slot = location.slot;
  if (slot == kNoSlot) {
    story.say("No object is there now: one has moved or been destroyed, or this is an overflow.");
  } else if (slot >= pool.issuer.slots || pool.creation_of(slot) == 0 ||
             (!location.moved_away && !pool.memory.was_used(location.place))) {
    return story.say("No object has been created in slot %d: this is an overflow from another.",
                     slot);
  } else {
    tell_object(story, pool, location);
  }
  if (const SiteId lease = pool.memory.last_lease(location.place))
    story.place("last leased at", lease);
  if (slot == kNoSlot) return;
  if (pool.memory.is_packed()) {
    story.say("The pointer may be to an object that was there before this one moved in.");
  } else if (pool.object(slot).is_live() && pool.object(slot).history.get().dead_stack != 0) {
    story.say("The pointer may be to the slot's previous owner:");
    story.death(pool.object(slot));
  }
}

}  // namespace

void explain_address(const void* address) {
  const TrackerLock lock;
  const PoolRecord* pool = nullptr;
  std::optional<SlotMemory::Location> location;
  pools.for_each([&](const PoolRecord& candidate) {
    auto found = candidate.memory.locate(address);
    if (!found) found = candidate.memory.locate_in_former_arrays(address);
    if (!found || (location && !location->moved_away)) return;
    pool = &candidate;
    location = found;
  });
  if (!location) return;

  Story story;
  tell_location(story, *pool, *location);
  story.print_about(address, pool->name());
}

}  // namespace tenure::detail
