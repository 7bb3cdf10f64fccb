#include "violations/stories.hpp"

#include <cstdio>
#include <map>

#include "symbols/printable.hpp"
#include "tracker/census.hpp"
#include "tracker/leases.hpp"
#include "tracker/stacks.hpp"
#include "violations/story.hpp"
#include "violations/violations.hpp"

namespace tenure::detail {
namespace {

constexpr std::size_t kMostLeaseSites = 64;
constexpr std::size_t kMostCreationSites = 20;

Fault fault_of(ViolationKind kind, const Change& change, SiteId cause = 0, bool can_go_on = true) {
  return {kind, change.pool->name(), *change.site, cause, can_go_on};
}

void tell_outer_changes(Story& story, const Change& change) {
  constexpr const char* activities[] = {"", ", which is running a constructor",
                                        ", which is running a destructor",
                                        ", which is moving the objects to a new array",
                                        ", which is destructing what a move left behind"};
  for (const Change* outer = change.outer; outer != nullptr; outer = outer->outer) {
    story.place("inside " + name_of(outer->call) + " at", intern_site(*outer->site),
                activities[static_cast<int>(outer->running)]);
  }
}

void tell_foreign(Story& story, const PoolRecord& pool, RawHandle handle) {
  story.say("This pool never issued the handle (index %d, generation %d).", handle.index,
            handle.generation);
  const std::vector<Issuer> issuers = possible_issuers(handle, pool);
  if (issuers.empty()) story.say("No pool that tenure knows did: it may be corrupt or forged.");
  for (std::size_t i = 0; i < std::min<std::size_t>(issuers.size(), 3); ++i) {
    story.say("It %s from %spool \"%s\"%s.", issuers.size() == 1 ? "comes" : "may come",
              issuers[i].name == pool.name() ? "another " : "", printable(issuers[i].name),
              issuers[i].dead ? ", which has been destroyed" : "");
  }
}

// A mirror or a loaded pool has dead handles whose objects it never had.
bool has_seen_death(const PoolRecord& pool, RawHandle handle) {
  return handle.index < pool.issuer.slots &&
         pool.object(static_cast<Slot>(handle.index)).history.get().dead_stack != 0;
}

bool died_last(const PoolRecord& pool, const PoolCore& core, RawHandle handle) {
  return has_seen_death(pool, handle) &&
         core.slots.deaths_since(static_cast<Slot>(handle.index), handle.generation) == 0;
}

void tell_dead(Story& story, const PoolRecord& pool, const PoolCore& core, RawHandle handle,
               Call call) {
  const auto slot = static_cast<Slot>(handle.index);
  if (died_last(pool, core, handle)) {
    story.death(pool.object(slot), call == Call::lease ? "destroyed at" : "first destroyed at");
  } else if (has_seen_death(pool, handle)) {
    story.say("Its history has expired, as a later owner of its slot has died too.");
  } else {
    story.say("Its history is not here: it died before a load, or in the pool this one mirrors.");
  }
  if (slot < pool.issuer.slots && pool.object(slot).is_live()) {
    story.creation("new owner created at", pool.creation_of(slot));
  }
}

}  // namespace

SiteId first_lease_site(const PoolRecord& pool, Slot slot) {
  SiteId site = 0;
  find_lease(pool, slot, [&](const LeaseEntry& entry) {
    site = site_id(this_thread(), entry.site.get());
    return true;
  });
  return site;
}

void tell_leases(Story& story, const PoolRecord& pool, Slot slot) {
  std::map<SiteId, std::size_t> counts;
  find_lease(pool, slot, [&](const LeaseEntry& entry) {
    const SiteId site = intern_site(entry.site.get());
    if (++counts[site] > 3 || counts.size() > kMostLeaseSites) return false;
    const Slot leased = entry.slot;
    story.place(name_of(entry.call) + " opened at", site,
                holds_array(entry.call) || leased == kNoSlot
                    ? ""
                    : absl::StrFormat(", on %s (created at %s)", name_of(pool, leased),
                                      place_of(records.stacks[pool.creation_of(leased)].site)));
    return false;
  });
  for (const auto& [site, count] : counts) {
    if (count > 3) story.say("and %d more leases opened at %s", count - 3, place_of(site));
  }
}

void report_bad_handle(const PoolRecord& pool, const PoolCore& core, RawHandle handle, Call call,
                       const Site& site) {
  Fault fault{core.diagnose(handle), pool.name(), site, 0, call != Call::lease};
  const bool dead = fault.kind == ViolationKind::stale_handle;
  const auto slot = static_cast<Slot>(handle.index);
  const bool remembered = dead && died_last(pool, core, handle);
  if (dead && call != Call::lease) fault.kind = ViolationKind::double_destroy;
  report(fault, [&](Story& story) {
    if (dead) {
      const bool named = remembered && !pool.object(slot).is_live();
      story.say("%s() of %s, which is already destroyed.", name_of(call),
                named ? name_of(pool, slot) : absl::StrFormat("object %d", slot));
    } else if (fault.kind == ViolationKind::foreign_handle) {
      tell_foreign(story, pool, handle);
    } else if (fault.kind == ViolationKind::unconstructed_handle) {
      story.say("%s() of object %d, which has not been constructed yet.", name_of(call), slot);
    } else {
      story.say("lease() of the null handle.");
    }
    story.call(call, site);
    if (fault.kind == ViolationKind::unconstructed_handle && slot < pool.issuer.slots &&
        pool.object(slot).is_live()) {
      story.creation("allocated at", pool.creation_of(slot));
    }
    if (dead) tell_dead(story, pool, core, handle, call);
  });
}

void report_empty_ref(ViolationKind kind, Text pool, const Site& site) {
  start_runtime_needed_by_TENURE_DEBUG();
  const char* name = nullptr;
  {
    const TrackerLock lock;
    name = intern({pool.data, pool.size});
  }
  report({kind, name, site, 0, false}, [&](Story& story) {
    story.say("The Ref is empty%s.",
              kind == ViolationKind::null_handle ? "" : ", as its pool is gone");
    story.call(Call::lease, site);
  });
}

void report_relocation_under_lease(const Change& change) {
  const SiteId cause = first_lease_site(*change.pool, kNoSlot);
  report(fault_of(ViolationKind::relocation_under_lease, change, cause), [&](Story& story) {
    std::size_t leases = 0;
    find_lease(*change.pool, kNoSlot, [&](const LeaseEntry&) { return ++leases == 0; });
    if (leases != 0) {
      story.say("%s() may move the array while %d %s into it.", name_of(change.call), leases,
                leases == 1 ? "lease points" : "leases point");
    } else {
      story.say("%s() was called by a constructor or destructor in an array that may move.",
                name_of(change.call));
    }
    story.call(change.call, *change.site);
    tell_outer_changes(story, change);
    tell_leases(story, *change.pool, kNoSlot);
    if (change.call == Call::destroy && change.pool->memory.is_packed()) {
      story.say(
          "A packed pool moves its last object into the hole; destroy_later() moves nothing.");
    }
  });
}

void stop_relocation(const Change& change) {
  std::fprintf(stderr,
               "tenure: cannot go on from relocation-under-lease in pool \"%s\": this time the "
               "array must move, at %s:%u\n",
               printable(change.pool->name()).c_str(), printable(change.site->file()).c_str(),
               change.site->line());
  halt();
}

void report_destroy_under_lease(const Change& change, Slot slot) {
  const SiteId cause = first_lease_site(*change.pool, slot);
  report(fault_of(ViolationKind::destroy_under_lease, change, cause), [&](Story& story) {
    story.say("%s() would destroy %s while it is leased.", name_of(change.call),
              name_of(*change.pool, slot));
    story.call(change.call, *change.site);
    tell_leases(story, *change.pool, slot);
    const ObjectRecord& object = change.pool->object(slot);
    object.is_live() ? story.creation("created at", change.pool->creation_of(slot))
                     : story.death(object);
  });
}

void report_teardown_under_lease(const Change& change) {
  report(fault_of(ViolationKind::destroy_under_lease, change, 0, false), [&](Story& story) {
    story.say("The pool is being destroyed while it is in use.");
    story.call(change.call, *change.site);
    tell_outer_changes(story, change);
    tell_leases(story, *change.pool, kNoSlot);
  });
}

void report_exhaustion(const Change& change, Shortage shortage) {
  report(fault_of(ViolationKind::pool_exhausted, change), [&](Story& story) {
    const PoolCore& core = *change.core;
    const SlotTable::Counts& counts = core.slots.counts();
    story.say("%s() %s: %d live objects, %d retired slots, %d waiting for flush().",
              name_of(change.call),
              shortage == Shortage::memory ? "got no memory from the allocator"
              : shortage == Shortage::slots
                  ? absl::StrFormat("found all %d slots taken", core.slot_limit)
                  : absl::StrFormat("is at the max_size of %d", core.options.max_size),
              counts.live, counts.retired, counts.dying);
    story.call(change.call, *change.site);
    Tally tally;
    for (auto at = core.slots.cursor(); at.next_live();) {
      tally.add(records.stacks[change.pool->creation_of(at.slot())], 1);
    }
    const std::vector<SiteCount> sites = tally.sorted();
    for (const SiteCount& site :
         std::span(sites).first(std::min(sites.size(), kMostCreationSites))) {
      story.say("%-22s %s:%d  %s", absl::StrFormat("%d created at", site.live),
                printable(site.file), site.line, printable(site.function));
    }
    if (sites.size() > kMostCreationSites) {
      story.say("and the rest at %d other sites", sites.size() - kMostCreationSites);
    }
    if (counts.retired != 0) {
      story.say("A slot retires after %d objects; a handle with more generation bits lasts longer.",
                core.slots.generations().count);
    }
  });
}

void report_data_race(const Change& change) {
  // The other thread names its call just after it has taken the pool.
  std::this_thread::yield();
  const Call other_call = change.pool->turns.call;
  const SiteId other = site_id(*change.thread, change.pool->turns.site.get());
  report(fault_of(ViolationKind::data_race, change, other), [&](Story& story) {
    story.say("Two threads are changing the pool at once.");
    story.call(change.call, *change.site);
    story.place("other " + name_of(other_call) + " at", other, ", on another thread");
  });
}

void report_write_after_destroy(const Change& change) {
  const ObjectRecord& object = change.pool->object(change.slot);
  const bool packed = change.pool->memory.is_packed();
  report(fault_of(ViolationKind::write_after_destroy, change, packed ? 0 : object.death_site.get()),
         [&](Story& story) {
           if (packed) {
             story.say("Something wrote to where an object was before it moved or was destroyed.");
           } else {
             story.say("Something wrote to slot %d after its object was destroyed.", change.slot);
             if (object.history.get().dead_stack != 0) story.death(object);
           }
           story.say("It was found only now, as the slot is about to be used again:");
           story.call(change.call, *change.site);
         });
}

}  // namespace tenure::detail
