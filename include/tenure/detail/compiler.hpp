// Everything in the public headers that depends on the compiler.
#pragma once

#include <cstdint>

#include "tenure/detail/linkage.h"

// TENURE_INLINE    inlined even at -O0, where layers of tiny calls would be most of the cost
// TENURE_CLOSURE   the same for a lambda, whose captures then need not be stored
// TENURE_OUTLINE   a call, so that its caller's usual path stays short
// TENURE_COLD      kept away from the hot path
// TENURE_BORROWED  the result points into *this: keeping it from a temporary draws a warning
// TENURE_ASSUME    tells the optimiser something that is true
// TENURE_ONE_COPY  one variable for the process, even in libraries built with hidden visibility.
//                  It is weak, not inline, as g++ never unloads a library with an inline variable.
#if defined(__clang__)
// Without nodebug, gdb's step and next stop several times on a line that leases.
#define TENURE_INLINE __attribute__((always_inline, nodebug)) inline
#define TENURE_BORROWED [[clang::lifetimebound]]
#elif defined(__GNUC__)
#define TENURE_INLINE __attribute__((always_inline)) inline
#define TENURE_BORROWED
#else
#define TENURE_INLINE inline
#define TENURE_BORROWED
#endif

#if defined(__GNUC__)
#define TENURE_CLOSURE __attribute__((always_inline))
#define TENURE_OUTLINE __attribute__((noinline))
#define TENURE_COLD __attribute__((cold, noinline))
#define TENURE_SIGNATURE __PRETTY_FUNCTION__
#else
#include <atomic>
#include <bit>
#include <source_location>
#define TENURE_CLOSURE
#define TENURE_OUTLINE
#define TENURE_COLD
#define TENURE_SIGNATURE std::source_location::current().function_name()
#endif

// As default arguments, these describe the caller. Some compilers with the built-ins lack the
// standard's form, which also spells a function differently in each.
#if defined(__GNUC__) || defined(_MSC_VER)
#define TENURE_CALLER_FILE __builtin_FILE()
#define TENURE_CALLER_LINE __builtin_LINE()
#define TENURE_CALLER_FUNCTION __builtin_FUNCTION()
#else
#define TENURE_CALLER_FILE std::source_location::current().file_name()
#define TENURE_CALLER_LINE std::source_location::current().line()
#define TENURE_CALLER_FUNCTION std::source_location::current().function_name()
#endif

#if defined(__GNUC__) && defined(__OPTIMIZE__)
#define TENURE_ASSUME(fact) ((fact) ? void() : __builtin_unreachable())
#else
#define TENURE_ASSUME(fact) void()
#endif

#if defined(__GNUC__) && defined(__ELF__)
#define TENURE_ONE_COPY __attribute__((weak, visibility("default")))
#else
#define TENURE_ONE_COPY inline
#endif

namespace tenure::detail {

#if defined(__GNUC__)
TENURE_INLINE unsigned lowest_bit(std::uint64_t bits) {
  return static_cast<unsigned>(__builtin_ctzll(bits));
}
TENURE_INLINE unsigned highest_bit(std::uint32_t bits) {
  return static_cast<unsigned>(31 ^ __builtin_clz(bits));
}
inline bool compare_exchange(std::uint64_t& value, std::uint64_t& expected, std::uint64_t desired) {
  return __atomic_compare_exchange_n(&value, &expected, desired, false, __ATOMIC_RELAXED,
                                     __ATOMIC_RELAXED);
}
// Atomically, and after all that this thread has done so far.
template <class T>
TENURE_INLINE void store_null(T*& pointer) {
  __atomic_store_n(&pointer, nullptr, __ATOMIC_RELEASE);
}
// Has what was stored in an object reach memory, though its lifetime is ending.
inline void keep_stores(const void* object) { __asm__ volatile("" : : "r"(object) : "memory"); }
#else
template <class T>
void store_null(T*& pointer) {
  std::atomic_ref(pointer).store(nullptr, std::memory_order_release);
}
inline void keep_stores(const void* /*object*/) {}
inline unsigned lowest_bit(std::uint64_t bits) {
  return static_cast<unsigned>(std::countr_zero(bits));
}
inline unsigned highest_bit(std::uint32_t bits) {
  return static_cast<unsigned>(31 ^ std::countl_zero(bits));
}
inline bool compare_exchange(std::uint64_t& value, std::uint64_t& expected, std::uint64_t desired) {
  return std::atomic_ref(value).compare_exchange_strong(expected, desired);
}
#endif

}  // namespace tenure::detail
