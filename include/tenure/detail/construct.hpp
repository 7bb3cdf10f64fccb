// How create() takes its arguments and builds an object from them.
#pragma once

#include <cstddef>
#include <type_traits>

#include "tenure/detail/compiler.hpp"
#include "tenure/site.hpp"

namespace tenure::detail {
enum class InPlace {};
}

// The standard's placement new is a function call at -O0.
TENURE_INLINE void* operator new(std::size_t /*size*/, tenure::detail::InPlace /*tag*/, void* at) {
  return at;
}
TENURE_INLINE void operator delete(void* /*block*/, tenure::detail::InPlace /*tag*/,
                                   void* /*at*/) noexcept {}

namespace tenure::detail {

// Forwarded literals are no longer constants, so `create(1, 2)` would draw warnings that `T(1, 2)`
// does not. Braces stand in for parentheses where clang cannot yet use those on an aggregate.
#if defined(__GNUC__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"
#pragma GCC diagnostic ignored "-Wfloat-conversion"
#pragma GCC diagnostic ignored "-Wnarrowing"
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#endif
template <class T, class... Args>
TENURE_INLINE void build(void* at, Args&&... args) {
  if constexpr (requires { ::new (InPlace{}, at) T(static_cast<Args&&>(args)...); }) {
    ::new (InPlace{}, at) T(static_cast<Args&&>(args)...);
  } else {
    ::new (InPlace{}, at) T{static_cast<Args&&>(args)...};
  }
}
#if defined(__GNUC__)
#pragma GCC diagnostic pop
#endif

// An argument for build() that stands for what a function returns, which is then never moved.
template <class Make>
struct Elided {
  Make make;
};
template <class Make>
Elided(Make) -> Elided<Make>;
template <class T, class Make>
void build(void* at, Elided<Make>&& source) {
  ::new (InPlace{}, at) T(source.make());
}

// Runs `undo` when it goes out of scope, unless dismissed: a `catch` that needs no exceptions.
template <class Undo>
struct Rollback {
  Undo undo;
  bool dismissed = false;

  TENURE_INLINE ~Rollback() {
    if (!dismissed) undo();
  }
};
template <class Undo>
Rollback(Undo) -> Rollback<Undo>;

// What an object is built from when its array is replaced. If that throws, the old array is still
// whole, unless its objects can only be moved.
template <class T, class... Neighbours>
using Source = std::conditional_t<(std::is_nothrow_move_constructible_v<Neighbours> && ...) ||
                                      !std::is_copy_constructible_v<T>,
                                  T&&, const T&>;

template <class T>
concept NotSite = !std::is_same_v<std::remove_cvref_t<T>, Site>;

}  // namespace tenure::detail

// A defaulted Site cannot follow a parameter pack, so there is an overload for each count of
// arguments, and one for lists in braces, which become the class's `Values`. TENURE_CREATORS
// declares them all, in terms of insert(call, site, args...). TENURE_BUILDERS declares those that
// start with a handle, in terms of body(handle, site, args...).
#define TENURE_LIST_1(F) F(1)
#define TENURE_LIST_2(F) TENURE_LIST_1(F), F(2)
#define TENURE_LIST_3(F) TENURE_LIST_2(F), F(3)
#define TENURE_LIST_4(F) TENURE_LIST_3(F), F(4)
#define TENURE_LIST_5(F) TENURE_LIST_4(F), F(5)
#define TENURE_LIST_6(F) TENURE_LIST_5(F), F(6)
#define TENURE_LIST_7(F) TENURE_LIST_6(F), F(7)
#define TENURE_LIST_8(F) TENURE_LIST_7(F), F(8)
#define TENURE_LIST_9(F) TENURE_LIST_8(F), F(9)
#define TENURE_LIST_10(F) TENURE_LIST_9(F), F(10)
#define TENURE_LIST_11(F) TENURE_LIST_10(F), F(11)
#define TENURE_LIST_12(F) TENURE_LIST_11(F), F(12)
#define TENURE_LIST_13(F) TENURE_LIST_12(F), F(13)
#define TENURE_LIST_14(F) TENURE_LIST_13(F), F(14)
#define TENURE_LIST_15(F) TENURE_LIST_14(F), F(15)
#define TENURE_LIST_16(F) TENURE_LIST_15(F), F(16)

#define TENURE_TYPE(i) class A##i
#define TENURE_PARAMETER(i) A##i&& a##i
#define TENURE_FORWARD(i) static_cast<A##i&&>(a##i)

#define TENURE_NO_HANDLE()
#define TENURE_HANDLE() H handle,

// clang-format off
#define TENURE_OVERLOAD(n, head, LEAD, body, first)                                \
  template <TENURE_LIST_##n(TENURE_TYPE)> requires detail::NotSite<A##n>           \
  head(LEAD() TENURE_LIST_##n(TENURE_PARAMETER), Site site = Site::current()) {    \
    return body(first, site, TENURE_LIST_##n(TENURE_FORWARD));                     \
  }

#define TENURE_OVERLOADS(head, LEAD, body, first)                                           \
  head(LEAD() Site site = Site::current()) { return body(first, site); }                    \
  head(LEAD() Values&&... values, Site site = Site::current()) {                            \
    return body(first, site, static_cast<Values&&>(values)...);                             \
  }                                                                                         \
  head(LEAD() const Values&... values, Site site = Site::current())                         \
      requires(sizeof...(Values) > 1) { return body(first, site, values...); }              \
  TENURE_OVERLOAD(1, head, LEAD, body, first) TENURE_OVERLOAD(2, head, LEAD, body, first)   \
  TENURE_OVERLOAD(3, head, LEAD, body, first) TENURE_OVERLOAD(4, head, LEAD, body, first)   \
  TENURE_OVERLOAD(5, head, LEAD, body, first) TENURE_OVERLOAD(6, head, LEAD, body, first)   \
  TENURE_OVERLOAD(7, head, LEAD, body, first) TENURE_OVERLOAD(8, head, LEAD, body, first)   \
  TENURE_OVERLOAD(9, head, LEAD, body, first) TENURE_OVERLOAD(10, head, LEAD, body, first)  \
  TENURE_OVERLOAD(11, head, LEAD, body, first) TENURE_OVERLOAD(12, head, LEAD, body, first) \
  TENURE_OVERLOAD(13, head, LEAD, body, first) TENURE_OVERLOAD(14, head, LEAD, body, first) \
  TENURE_OVERLOAD(15, head, LEAD, body, first) TENURE_OVERLOAD(16, head, LEAD, body, first)

#define TENURE_CREATORS(Result, name) \
  TENURE_OVERLOADS([[nodiscard]] TENURE_INLINE Result name, TENURE_NO_HANDLE, insert, Call::name)
#define TENURE_BUILDERS(Result, name, body) \
  TENURE_OVERLOADS(TENURE_INLINE Result name, TENURE_HANDLE, body, handle)
// clang-format on
