// With TENURE_DEBUG on, starts the runtime.
#pragma once

#include "tenure/detail/compiler.hpp"
#include "tenure/detail/one_mode.h"

namespace tenure::detail {

// Reads TENURE_OPTIONS and starts the tracker. The name explains the linker's error in a debug
// build that lacks the runtime.
TENURE_API void start_runtime_needed_by_TENURE_DEBUG();  // NOLINT(readability-identifier-naming)

// Each translation unit has its own copy, which runs before any ordinary global is constructed.
#if defined(__GNUC__)
__attribute__((constructor(101)))
#endif
static void
join_program() {
#if TENURE_TRACKING
  start_runtime_needed_by_TENURE_DEBUG();
#endif
}

#if !defined(__GNUC__)
static const bool joined_program = (join_program(), true);
#endif

}  // namespace tenure::detail
