// One function for each violation, which gathers the whole story of the objects involved.
#pragma once

#include "tracker/pools.hpp"
#include "violations/story.hpp"
#include "violations/violations.hpp"

namespace tenure::detail {

template <class Tell>
void report(const Fault& fault, Tell tell) {
  Story story(__builtin_frame_address(0));
  raise(fault, [&] {
    tell(story);
    return story.take();
  });
}

// Both are about the open leases on one slot or, with kNoSlot, on any.
SiteId first_lease_site(const PoolRecord& pool, Slot slot);
// From the fourth at one site on, they are only counted.
void tell_leases(Story& story, const PoolRecord& pool, Slot slot);

// null-handle, stale-handle, double-destroy, foreign-handle or unconstructed-handle.
TENURE_COLD void report_bad_handle(const PoolRecord& pool, const PoolCore& core, RawHandle handle,
                                   Call call, const Site& site);
TENURE_COLD void report_empty_ref(ViolationKind kind, Text pool, const Site& site);
TENURE_COLD void report_relocation_under_lease(const Change& change);
TENURE_COLD void report_destroy_under_lease(const Change& change, Slot slot);
TENURE_COLD void report_teardown_under_lease(const Change& change);
TENURE_COLD void report_exhaustion(const Change& change, Shortage shortage);
TENURE_COLD void report_data_race(const Change& change);
TENURE_COLD void report_write_after_destroy(const Change& change);

// A relocation-under-lease has been reported, and the array really must move.
[[noreturn]] void stop_relocation(const Change& change);

// Adds to a report of AddressSanitizer, if the address lies in a pool.
void explain_address(const void* address);

}  // namespace tenure::detail
