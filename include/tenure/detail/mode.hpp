// Reads TENURE_DEBUG, and stops a program whose translation units disagree on it.
#pragma once

#include <cstdio>
#include <cstdlib>

#include "tenure/detail/compiler.hpp"

#if defined(TENURE_DEBUG) && TENURE_DEBUG
#define TENURE_TRACKING 1
#else
#define TENURE_TRACKING 0
#endif

namespace tenure::detail {

// Reads TENURE_OPTIONS and starts the tracker. The name explains the linker's error in a debug
// build that lacks the runtime.
TENURE_API void start_runtime_needed_by_TENURE_DEBUG();  // NOLINT(readability-identifier-naming)

TENURE_ONE_COPY int program_mode = -1;  // NOLINT(misc-definitions-in-headers)

// Each translation unit has its own copy, which runs before any ordinary global is constructed.
#if defined(__GNUC__)
__attribute__((constructor(101)))
#endif
static void
join_program() {
#if !defined(tenure_runtime_EXPORTS)  // a program with debug off may link the runtime all the same
  if (program_mode == 1 - TENURE_TRACKING) {
    std::fputs(
        "tenure: ERROR: some of this program was compiled with TENURE_DEBUG and some without it\n",
        stderr);
    std::abort();
  }
  program_mode = TENURE_TRACKING;
#endif
#if TENURE_TRACKING
  start_runtime_needed_by_TENURE_DEBUG();
#endif
}

#if !defined(__GNUC__)
static const bool joined_program = (join_program(), true);
#endif

}  // namespace tenure::detail
