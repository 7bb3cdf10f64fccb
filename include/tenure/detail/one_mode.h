/* Reads TENURE_DEBUG, and stops a program whose translation units, C or C++, disagree on it. */
#ifndef TENURE_DETAIL_ONE_MODE_H
#define TENURE_DETAIL_ONE_MODE_H

/* NOLINTBEGIN(modernize-*, misc-definitions-in-headers) */
#include <stdio.h>
#include <stdlib.h>

#include "tenure/detail/linkage.h"

#if defined(TENURE_DEBUG) && TENURE_DEBUG
#define TENURE_TRACKING 1
#else
#define TENURE_TRACKING 0
#endif

#if defined(__GNUC__) && defined(__ELF__)
#define TENURE_MODE_VARIABLE __attribute__((weak, visibility("default")))
#elif defined(_WIN32) && (defined(__GNUC__) || defined(__cplusplus))
#define TENURE_MODE_VARIABLE __declspec(selectany)
#elif defined(__cplusplus)
#define TENURE_MODE_VARIABLE inline
#endif

/* Variables at file scope have the same name to the linker in both languages. As the shared runtime
 * has this one too, the program exports its own, and so a plugin that is loaded later sees it. */
#if defined(TENURE_MODE_VARIABLE)
TENURE_MODE_VARIABLE int tenure_program_mode = -1;
#endif

/* A program with debug off may link the runtime all the same. */
#if defined(TENURE_MODE_VARIABLE) && !defined(tenure_runtime_EXPORTS)
/* Each translation unit has its own copy, which runs before any ordinary global is constructed. */
#if defined(__GNUC__)
__attribute__((constructor(101)))
#endif
static void
tenure_check_mode(void) {
#if defined(_WIN32) && defined(__GNUC__) && !TENURE_TRACKING
  static volatile char mark __attribute__((section(TENURE_DEBUG_OFF_SECTION))) = 1;
  (void)mark;
#endif
  if (tenure_program_mode == 1 - TENURE_TRACKING) {
    fputs(TENURE_MIXED_MODES_ERROR, stderr);
    abort();
  }
  tenure_program_mode = TENURE_TRACKING;
}
#if !defined(__GNUC__)
static const bool tenure_mode_checked = (tenure_check_mode(), true);
#endif
#endif
/* NOLINTEND(modernize-*, misc-definitions-in-headers) */

#endif
