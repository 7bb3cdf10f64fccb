// tenure::Tracker and the C API.
#include "tenure/tracker.hpp"

#include "foreign/id_table.hpp"
#include "tenure/timeline.hpp"
#include "tracker/leases.hpp"
#include "tracker/stories.hpp"

using namespace tenure;
using namespace tenure::detail;

struct tenure_tracker : IdTable {  // NOLINT(readability-identifier-naming)
  using IdTable::IdTable;

  Relaxed<bool> ever_leased;
};

namespace {

// Calls `visit` with a live id's object. Any other id is counted.
template <class Visit>
void with_id(tenure_tracker* tracker, std::uint64_t id, Visit visit) {
  const Outermost outermost;
  if (tracker != nullptr && outermost && !tracker->find(id, visit)) tracker->count_unknown();
}

// A note holds the bytes from then on.
void annotate(const IdTable::Object& object) {
  if ((object.pool.object(object.entry.slot).head.get().flags & capture::kNoted) != 0) return;
  object.observer.describe(object.entry.slot, "", object.entry.bytes);
}

void hear_use(const IdTable::Object& object) {
  if (!object.pool.ledger->hears_uses) object.pool.ledger->hears_uses = true;
}

// Reports the open leases on one id's slot or, with no pool, on any.
void check_leases(const tenure_tracker& tracker, const PoolRecord* only, Slot slot, Call call,
                  const Site& site) {
  std::vector<const PoolRecord*> leased;
  tracker.for_each_pool([&](const PoolRecord& pool) {
    if ((only == nullptr || only == &pool) &&
        find_lease(pool, slot, [](const LeaseEntry&) { return true; })) {
      leased.push_back(&pool);
    }
  });
  if (leased.empty()) return;
  const bool moves = call == Call::may_relocate;
  const ViolationKind kind =
      moves ? ViolationKind::relocation_under_lease : ViolationKind::destroy_under_lease;
  report({kind, tracker.name(), site, first_lease_site(*leased.front(), slot)}, [&](Story& story) {
    story.say("%s", moves ? "The objects may move while a lease points at one."
                          : "An id is being destroyed while it is leased.");
    story.call(call, site);
    for (const PoolRecord* pool : leased) tell_leases(story, *pool, slot);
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

tenure_tracker* tenure::detail::open_tracker(Text name) {
  const Outermost outermost;
  return new tenure_tracker(name);
}

void tenure::detail::describe_id(tenure_tracker* tracker, std::uint64_t id, Text label,
                                 std::uint64_t bytes) {
  with_id(tracker, id, [&](const IdTable::Object& object) {
    if (bytes != 0) object.entry.bytes = bytes;
    object.observer.describe(object.entry.slot, label, object.entry.bytes);
  });
}

tenure_tracker* tenure_tracker_open(const char* name) { return open_tracker(name); }

void tenure_tracker_close(tenure_tracker* tracker) {
  if (tracker == nullptr) return;
  if (thread_is_ending())
    tracker->for_each_pool([](PoolRecord& pool) { abandon_leases(pool, this_thread()); });
  check_leases(*tracker, nullptr, kNoSlot, Call::cleared, Site::unknown());
  const Outermost outermost;
  delete tracker;
}

void tenure_created(tenure_tracker* tracker, uint64_t id, uint64_t bytes, TENURE_SITE) {
  const Outermost outermost;
  if (tracker == nullptr || !outermost) return;
  tracker->add(id, {.bytes = bytes}, Site::current(file, line, function),
               __builtin_frame_address(0));
}

void tenure_used(tenure_tracker* tracker, uint64_t id) {
  with_id(tracker, id, [](const IdTable::Object& object) {
    hear_use(object);
    object.pool.object(object.entry.slot).use(records.clock.now);
  });
}

void tenure_destroyed(tenure_tracker* tracker, uint64_t id, TENURE_SITE) {
  if (tracker == nullptr) return;
  const Site site = Site::current(file, line, function);
  if (tracker->ever_leased) {
    const PoolRecord* pool = nullptr;
    Slot slot = kNoSlot;
    if (const Outermost outermost; outermost) {
      tracker->find(id, [&](const IdTable::Object& o) {
        std::tie(pool, slot) = std::pair(&o.pool, o.entry.slot);
      });
    }
    if (pool != nullptr) check_leases(*tracker, pool, slot, Call::destroyed, site);
  }
  const Outermost outermost;
  if (outermost && !tracker->remove(id, site)) tracker->count_unknown();
}

void tenure_cleared(tenure_tracker* tracker, TENURE_SITE) {
  if (tracker == nullptr) return;
  const Site site = Site::current(file, line, function);
  check_leases(*tracker, nullptr, kNoSlot, Call::cleared, site);
  if (const Outermost outermost; outermost)
    tracker->clear(site, [](std::uint64_t, const IdTable::Entry&) {});
}

void tenure_describe(tenure_tracker* tracker, uint64_t id, const char* label, uint64_t bytes) {
  describe_id(tracker, id, label, bytes);
}

void tenure_keep(tenure_tracker* tracker, uint64_t id) {
  with_id(tracker, id,
          [](const IdTable::Object& object) { object.observer.keep(object.entry.slot); });
}

void tenure_expect_destroyed(tenure_tracker* tracker, uint64_t id) {
  // Saying so of what has gone already is no mistake.
  const Outermost outermost;
  if (tracker == nullptr || !outermost) return;
  tracker->find(id, [](const IdTable::Object& object) {
    annotate(object);
    object.observer.expect_destroyed(object.entry.slot);
  });
}

uint64_t tenure_live_ids(const tenure_tracker* tracker) {
  return tracker != nullptr ? tracker->live() : 0;
}
uint64_t tenure_unknown_ids(const tenure_tracker* tracker) {
  return tracker != nullptr ? tracker->unknown() : 0;
}

tenure_lease* tenure_lease_begin(tenure_tracker* tracker, uint64_t id, TENURE_SITE) {
  const Site site = Site::current(file, line, function);
  tenure_lease* lease = nullptr;
  with_id(tracker, id, [&](const IdTable::Object& object) {
    if (!tracker->ever_leased) tracker->ever_leased = true;
    hear_use(object);
    lease = reinterpret_cast<tenure_lease*>(
        object.observer.lease(object.entry.slot, Call::lease, site).release());
  });
  return lease;
}

void tenure_lease_end(tenure_lease* lease) {
  const Ticket ended(reinterpret_cast<OpenLease*>(lease));
}

void tenure_may_relocate(tenure_tracker* tracker, TENURE_SITE) {
  if (tracker == nullptr || !tracker->ever_leased) return;
  check_leases(*tracker, nullptr, kNoSlot, Call::may_relocate, Site::current(file, line, function));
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

void tenure_scope_end(tenure_scope scope) { end_scope(scope); }

void tenure_scope_enter(tenure_scope scope) {
  const Entered entered = enter_scope(scope);
  const TrackerLock lock;
  if (scope != 0) immortal<EnteredByC>().push_back(entered);
}

void tenure_scope_leave(tenure_scope scope) {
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
