/* How the program and the runtime library find each other, in C and C++. */
#ifndef TENURE_DETAIL_LINKAGE_H
#define TENURE_DETAIL_LINKAGE_H

/* TENURE_API: defined by the runtime library. A call into a DLL needs no mark of its own. */
#if defined(_WIN32) && defined(tenure_runtime_EXPORTS)
#define TENURE_API __declspec(dllexport)
#elif defined(__GNUC__) && defined(__ELF__) && !defined(__clang__)
#define TENURE_API __attribute__((visibility("default"), noplt))
#elif defined(__GNUC__) && !defined(_WIN32)
#define TENURE_API __attribute__((visibility("default")))
#else
#define TENURE_API
#endif

#define TENURE_MIXED_MODES_ERROR \
  "tenure: ERROR: some of this program was compiled with TENURE_DEBUG and some without it\n"
/* DLLs share no variable to compare modes in, so the runtime looks in each for this section. */
#define TENURE_DEBUG_OFF_SECTION ".tenure0"

/* The runtime sees only those functions of the program that it exports. */
#if defined(TENURE_DEBUG) && TENURE_DEBUG
#if defined(__cplusplus)
extern "C"
#endif
#if defined(_WIN32)
    __declspec(dllexport)
#elif defined(__GNUC__)
__attribute__((visibility("default")))
#endif
        const char* tenure_default_options(void);
#endif

#endif
