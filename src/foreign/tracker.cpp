// tenure::Tracker and the C API.
#include "tenure/tracker.hpp"

#include <optional>

#include "foreign/id_table.hpp"
#include "tenure/timeline.hpp"
#include "tracker/leases.hpp"
#include "tracker/stacks.hpp"
#include "violations/stories.hpp"

using namespace tenure;
using namespace tenure::detail;

struct tenure_tracker : IdTable {  // NOLINT(readability-identifier-naming)
  using IdTable::IdTable;

  Relaxed<bool> ever_leased;
};

namespace {

using Entry = IdTable::Entry;
using Shard = IdTable::Shard;

constexpr std::size_t kMostLeasesShown = 16;

// A binding to another language may have no site to give.
Site site_of(TENURE_SITE) {
  return Site::current(file != nullptr ? file : "", line, function != nullptr ? function : "");
}

// Calls `visit` with a live id's shard, which is locked, and its entry. Returns whether it is live.
template <class Visit>
bool edit(tenure_tracker& tracker, std::uint64_t id, Visit visit) {
  return tracker.find(id, [&](Entry& entry) {
    Shard& shard = tracker.shard_of(entry);
    const std::lock_guard lock(shard.lock);
    visit(shard, entry);
  });
}

template <class Visit>
void edit_or_count(tenure_tracker* tracker, std::uint64_t id, Visit visit) {
  const Outermost outermost;
  if (tracker != nullptr && outermost && !edit(*tracker, id, visit)) tracker->count_unknown();
}

void hear_use(const Shard& shard) {
  if (!shard.pool->ledger->hears_uses) shard.pool->ledger->hears_uses = true;
}

void tell_lease(Story& story, const Shard& shard, const LeaseEntry& lease) {
  const Slot slot = lease.slot;
  std::string remark = ", on an id that the tracker does not know";
  if (slot != kNoSlot) {
    const std::uint64_t id = IdTable::invert((*shard.cells)[slot].key);
    remark = absl::StrFormat(", on id %s%s (created at %s)",
                             id >> 32 == 0 ? std::to_string(id) : absl::StrFormat("%#x", id),
                             label_of(*shard.pool, slot),
                             place_of(records.stacks[shard.pool->creation_of(slot)].site));
  }
  story.place("lease opened at", intern_site(lease.site.get()), remark);
}

// The open leases on one id or, with none, on any.
void for_each_lease(const IdTable& table, const Entry* only,
                    absl::FunctionRef<void(const Shard&, const LeaseEntry&)> visit) {
  table.for_each_shard([&](const Shard& shard) {
    if (only != nullptr && &shard != &table.shard_of(*only)) return;
    find_lease(*shard.pool, only != nullptr ? only->slot : kNoSlot, [&](const LeaseEntry& lease) {
      visit(shard, lease);
      return false;
    });
  });
}

// Reports them, if there are any.
void check_leases(const tenure_tracker& tracker, const Entry* only, Call call, const Site& site) {
  if (!tracker.ever_leased) return;
  std::optional<SiteId> cause;
  if (const Outermost outermost; outermost) {
    for_each_lease(tracker, only, [&](const Shard& /*shard*/, const LeaseEntry& lease) {
      if (!cause) cause = site_id(this_thread(), lease.site.get());
    });
  }
  if (!cause) return;

  const bool moves = call == Call::may_relocate;
  const bool closes = call == Call::close;
  const ViolationKind kind =
      moves ? ViolationKind::relocation_under_lease : ViolationKind::destroy_under_lease;
  report({kind, tracker.name(), site, *cause, !closes}, [&](Story& story) {
    story.say("%s", moves    ? "The objects may move while a lease points at one."
                    : closes ? "The tracker is being closed while an id is leased."
                             : "An id is being destroyed while it is leased.");
    story.call(call, site);
    std::size_t count = 0;
    for_each_lease(tracker, only, [&](const Shard& shard, const LeaseEntry& lease) {
      if (++count <= kMostLeasesShown) tell_lease(story, shard, lease);
    });
    if (count > kMostLeasesShown) story.say("and %d more leases", count - kMostLeasesShown);
    if (only != nullptr) story.creation("created at", tracker.creation_of(*only));
  });
}

// A C program has no header that starts the runtime.
void ensure_started() {
  static constinit std::atomic<bool> started = false;
  if (started) return;
  start_runtime_needed_by_TENURE_DEBUG();
  started = true;
}

struct EnteredByC : std::vector<Entered> {};

}  // namespace

tenure_tracker* tenure::detail::open_tracker(Text name, TrackerOptions options) {
  const Outermost outermost;
  return new tenure_tracker(name, options.resident);
}

void tenure::detail::describe_id(tenure_tracker* tracker, std::uint64_t id, Text label,
                                 std::uint64_t bytes) {
  edit_or_count(tracker, id, [&](const Shard& shard, Entry& entry) {
    if (bytes != 0) entry.bytes = bytes;
    shard.observer.describe(entry.slot, label, entry.bytes);
  });
}

tenure_tracker* tenure_tracker_open(const char* name) { return open_tracker(name, {}); }

tenure_tracker* tenure_tracker_open_resident(const char* name) {
  return open_tracker(name, {.resident = true});
}

void tenure_tracker_close(tenure_tracker* tracker) {
  if (tracker == nullptr) return;
  if (thread_is_ending()) {
    tracker->for_each_shard([](Shard& shard) { abandon_leases(*shard.pool, this_thread()); });
  }
  check_leases(*tracker, nullptr, Call::close, Site::unknown());
  // A signal handler may have called exit() while this thread held one of the table's locks.
  if (const Outermost outermost; outermost) delete tracker;
}

void tenure_created(tenure_tracker* tracker, uint64_t id, uint64_t bytes, TENURE_SITE) {
  const Outermost outermost;
  if (tracker == nullptr || !outermost) return;
  tracker->add(id, {.bytes = bytes}, site_of(file, line, function), __builtin_frame_address(0));
}

void tenure_used(tenure_tracker* tracker, uint64_t id) {
  const Outermost outermost;
  if (tracker == nullptr || !outermost) return;
  const bool known = tracker->find(id, [&](const Entry& entry) {
    const Shard& shard = tracker->shard_of(entry);
    hear_use(shard);
    shard.pool->object(entry.slot).use(records.clock.now);
  });
  if (!known) tracker->count_unknown();
}

void tenure_destroyed(tenure_tracker* tracker, uint64_t id, TENURE_SITE) {
  if (tracker == nullptr) return;
  const Site site = site_of(file, line, function);
  if (tracker->ever_leased) {
    std::optional<Entry> entry;
    if (const Outermost outermost; outermost) tracker->find(id, [&](const Entry& e) { entry = e; });
    if (entry) check_leases(*tracker, &*entry, Call::destroyed, site);
  }
  const Outermost outermost;
  if (!outermost) return;
  tracker->prefetch(id);
  // Many an id is the address of a block, which is about to be freed.
  __builtin_prefetch(reinterpret_cast<const void*>(id - 8));
  if (!tracker->remove_if(id, site, 0, [](const Entry&) { return true; })) {
    tracker->count_unknown();
  }
}

void tenure_cleared(tenure_tracker* tracker, TENURE_SITE) {
  if (tracker == nullptr) return;
  const Site site = site_of(file, line, function);
  check_leases(*tracker, nullptr, Call::cleared, site);
  if (const Outermost outermost; outermost) {
    tracker->clear(site, [](std::uint64_t /*id*/, const Entry& /*entry*/) {});
  }
}

void tenure_describe(tenure_tracker* tracker, uint64_t id, const char* label, uint64_t bytes) {
  describe_id(tracker, id, label, bytes);
}

void tenure_keep(tenure_tracker* tracker, uint64_t id) {
  edit_or_count(tracker, id,
                [](const Shard& shard, const Entry& entry) { shard.observer.keep(entry.slot); });
}

void tenure_expect_destroyed(tenure_tracker* tracker, uint64_t id) {
  // Saying so of what has gone already is no mistake.
  const Outermost outermost;
  if (tracker == nullptr || !outermost) return;
  edit(*tracker, id, [](const Shard& shard, const Entry& entry) {
    // A note holds the bytes from then on.
    if ((shard.pool->object(entry.slot).head.get().flags & capture::kNoted) == 0) {
      shard.observer.describe(entry.slot, "", entry.bytes);
    }
    shard.observer.expect_destroyed(entry.slot);
  });
}

uint64_t tenure_live_ids(const tenure_tracker* tracker) {
  return tracker != nullptr ? tracker->live() : 0;
}
uint64_t tenure_unknown_ids(const tenure_tracker* tracker) {
  return tracker != nullptr ? tracker->unknown() : 0;
}

tenure_lease* tenure_lease_begin(tenure_tracker* tracker, uint64_t id, TENURE_SITE) {
  const Outermost outermost;
  if (tracker == nullptr || !outermost) return nullptr;
  const Site site = site_of(file, line, function);
  if (!tracker->ever_leased) tracker->ever_leased = true;
  Opened opened = nullptr;
  const bool known = edit(*tracker, id, [&](const Shard& shard, const Entry& entry) {
    hear_use(shard);
    opened = shard.observer.lease(entry.slot, site);
  });
  // An id that is older than the tracker has no record to use, but its object must not move either.
  if (!known) {
    tracker->count_unknown();
    opened = tracker->own_shard(this_thread()).observer.peek(kNoSlot, site);
  }
  return reinterpret_cast<tenure_lease*>(opened);
}

void tenure_lease_end(tenure_lease* lease) {
  const Ticket ended(reinterpret_cast<OpenLease*>(lease));
}

void tenure_may_relocate(tenure_tracker* tracker, TENURE_SITE) {
  if (tracker == nullptr) return;
  check_leases(*tracker, nullptr, Call::may_relocate, site_of(file, line, function));
}

void tenure_poison(const void* slot, size_t bytes) {
  if (sanitizers::has_address_sanitizer()) sanitizers::poison(slot, bytes);
}

void tenure_unpoison(const void* slot, size_t bytes) {
  if (sanitizers::has_address_sanitizer()) sanitizers::unpoison(slot, bytes);
}

void tenure_frame() {
  ensure_started();
  end_frame();
}

void tenure_mark(const char* name) {
  ensure_started();
  add_mark(name);
}

tenure_scope tenure_scope_begin(const char* name) {
  ensure_started();
  return begin_scope(name);
}

void tenure_scope_end(tenure_scope scope) {
  if (scope < records.scopes.size()) end_scope(scope);
}

void tenure_scope_enter(tenure_scope scope) {
  if (scope == 0 || scope >= records.scopes.size()) return;
  const Entered entered = enter_scope(scope);
  const TrackerLock lock;
  immortal<EnteredByC>().push_back(entered);
}

void tenure_scope_leave(tenure_scope scope) {
  if (scope == 0) return;
  const ThreadState* thread = &this_thread();
  const TrackerLock lock;
  auto& all = immortal<EnteredByC>();
  const auto latest = std::find_if(all.rbegin(), all.rend(), [&](const Entered& entered) {
    return entered.thread == thread && entered.scope == scope;
  });
  if (latest == all.rend()) return;
  leave_scope(*latest);
  all.erase(latest.base() - 1);
}
