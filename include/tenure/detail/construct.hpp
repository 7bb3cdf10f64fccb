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
TENURE_INLINE void construct(void* at, Args&&... args) {
  if constexpr (requires { ::new (InPlace{}, at) T(static_cast<Args&&>(args)...); }) {
    ::new (InPlace{}, at) T(static_cast<Args&&>(args)...);
  } else {
    ::new (InPlace{}, at) T{static_cast<Args&&>(args)...};
  }
}
#if defined(__GNUC__)
#pragma GCC diagnostic pop
#endif

template <class T>
concept NotSite = !std::is_same_v<std::remove_cvref_t<T>, Site>;

}  // namespace tenure::detail

// A defaulted Site cannot follow a parameter pack, so there is an overload for each count of
// arguments. TENURE_CREATORS(name) declares them all, in terms of insert(call, site, args...).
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

// clang-format off
#define TENURE_CREATOR(name, n)                                                          \
  template <TENURE_LIST_##n(TENURE_TYPE)> requires NotSite<A##n>                         \
  TENURE_INLINE H name(TENURE_LIST_##n(TENURE_PARAMETER), Site site = Site::current()) { \
    return insert(Call::name, site, TENURE_LIST_##n(TENURE_FORWARD));                    \
  }

#define TENURE_CREATORS(name)                                                                     \
  TENURE_INLINE H name(Site site = Site::current()) { return insert(Call::name, site); }          \
  TENURE_INLINE H name(T&& value, Site site = Site::current()) {                                  \
    return insert(Call::name, site, static_cast<T&&>(value));                                     \
  }                                                                                               \
  TENURE_CREATOR(name, 1) TENURE_CREATOR(name, 2) TENURE_CREATOR(name, 3) TENURE_CREATOR(name, 4) \
  TENURE_CREATOR(name, 5) TENURE_CREATOR(name, 6) TENURE_CREATOR(name, 7) TENURE_CREATOR(name, 8) \
  TENURE_CREATOR(name, 9) TENURE_CREATOR(name, 10) TENURE_CREATOR(name, 11)                       \
  TENURE_CREATOR(name, 12) TENURE_CREATOR(name, 13) TENURE_CREATOR(name, 14)                      \
  TENURE_CREATOR(name, 15) TENURE_CREATOR(name, 16)
// clang-format on
