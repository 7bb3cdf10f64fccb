/* tenure for C99: tracks ids that something else hands out. Any thread may make any call, and a
 * null tracker is ignored. Without TENURE_DEBUG every call is an empty inline function. */
#ifndef TENURE_TENURE_H
#define TENURE_TENURE_H

/* NOLINTBEGIN(modernize-*, misc-unused-parameters, readability-identifier-naming) */
#include <stddef.h>
#include <stdint.h>

#include "tenure/detail/one_mode.h"

#if !TENURE_TRACKING
#define TENURE_FUNCTION(declaration, when_off) \
  static inline declaration { when_off; }
#else
#define TENURE_FUNCTION(declaration, when_off) TENURE_API declaration;
#endif

#ifdef __GNUC__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#endif
#ifdef __cplusplus
extern "C" {
#endif

typedef struct tenure_tracker tenure_tracker;
typedef struct tenure_lease tenure_lease;
typedef uint16_t tenure_scope; /* 0 is no scope */

/* The last three arguments of a call that records its site. A wrapper may pass its own caller's. */
#define TENURE_HERE __FILE__, __LINE__, __func__
#define TENURE_SITE const char *file, unsigned line, const char *function

/* An id that is created again while it lives replaces the earlier one. An id that the tracker does
 * not know is counted, and otherwise ignored. */
#define TENURE_CREATED(tracker, id, bytes) \
  tenure_created(tracker, (uint64_t)(id), bytes, TENURE_HERE)
#define TENURE_USED(tracker, id) tenure_used(tracker, (uint64_t)(id))
#define TENURE_DESTROYED(tracker, id) tenure_destroyed(tracker, (uint64_t)(id), TENURE_HERE)
#define TENURE_CLEARED(tracker) tenure_cleared(tracker, TENURE_HERE)
/* A use that lasts until tenure_lease_end(). Meanwhile it is a violation to destroy the id, or to
 * reach TENURE_MAY_RELOCATE. */
#define TENURE_LEASE(tracker, id) tenure_lease_begin(tracker, (uint64_t)(id), TENURE_HERE)
#define TENURE_MAY_RELOCATE(tracker) tenure_may_relocate(tracker, TENURE_HERE)

/* clang-format off */
/* Never null. Closing destroys the ids that are left. */
TENURE_FUNCTION(tenure_tracker* tenure_tracker_open(const char* name),
                static uint64_t none; void* tracker = &none; return (tenure_tracker*)tracker)
/* The same, for ids that are all long-lived on purpose. */
TENURE_FUNCTION(tenure_tracker* tenure_tracker_open_resident(const char* name),
                return tenure_tracker_open(name))
TENURE_FUNCTION(void tenure_tracker_close(tenure_tracker* tracker), )

TENURE_FUNCTION(void tenure_created(tenure_tracker* tracker, uint64_t id, uint64_t bytes, TENURE_SITE), )
TENURE_FUNCTION(void tenure_used(tenure_tracker* tracker, uint64_t id), )
TENURE_FUNCTION(void tenure_destroyed(tenure_tracker* tracker, uint64_t id, TENURE_SITE), )
TENURE_FUNCTION(void tenure_cleared(tenure_tracker* tracker, TENURE_SITE), )

/* With 0 bytes the id keeps those that it was created with. */
TENURE_FUNCTION(void tenure_describe(tenure_tracker* tracker, uint64_t id, const char* label, uint64_t bytes), )
TENURE_FUNCTION(void tenure_keep(tenure_tracker* tracker, uint64_t id), )
TENURE_FUNCTION(void tenure_expect_destroyed(tenure_tracker* tracker, uint64_t id), )

TENURE_FUNCTION(uint64_t tenure_live_ids(const tenure_tracker* tracker), return 0)
TENURE_FUNCTION(uint64_t tenure_unknown_ids(const tenure_tracker* tracker), return 0)

TENURE_FUNCTION(tenure_lease* tenure_lease_begin(tenure_tracker* tracker, uint64_t id, TENURE_SITE), return NULL)
TENURE_FUNCTION(void tenure_lease_end(tenure_lease* lease), )
TENURE_FUNCTION(void tenure_may_relocate(tenure_tracker* tracker, TENURE_SITE), )

/* Under AddressSanitizer, any access to poisoned bytes is a fault. Unpoison them before reuse, and
 * before their memory is given back. */
TENURE_FUNCTION(void tenure_poison(const void* slot, size_t bytes), )
TENURE_FUNCTION(void tenure_unpoison(const void* slot, size_t bytes), )

/* As in <tenure/timeline.hpp>. A thread leaves each scope that it has entered. */
TENURE_FUNCTION(void tenure_frame(void), )
TENURE_FUNCTION(void tenure_mark(const char* name), )
TENURE_FUNCTION(tenure_scope tenure_scope_begin(const char* name), return 0)
TENURE_FUNCTION(void tenure_scope_end(tenure_scope scope), )
TENURE_FUNCTION(void tenure_scope_enter(tenure_scope scope), )
TENURE_FUNCTION(void tenure_scope_leave(tenure_scope scope), )
/* clang-format on */

#ifdef __cplusplus
}
#endif
#ifdef __GNUC__
#pragma GCC diagnostic pop
#endif
/* NOLINTEND(modernize-*, misc-unused-parameters, readability-identifier-naming) */

#endif
