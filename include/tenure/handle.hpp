// Handles: the names of pooled objects. This header is enough to store, compare and hash them.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <typeindex>  // the cheapest header that declares std::hash

#include "tenure/detail/compiler.hpp"

namespace tenure {

// A slot's index in the high bits, and which of the slot's owners is meant in the low bits.
// `Tag` only keeps handles of different kinds apart, and may be incomplete.
template <class Tag, unsigned IndexBits, unsigned GenerationBits>
class BasicHandle {
  static_assert(IndexBits >= 1 && GenerationBits >= 1 && IndexBits + GenerationBits <= 64,
                "a handle needs an index and a generation, in at most 64 bits together");

 public:
  static constexpr unsigned index_bits = IndexBits;
  static constexpr unsigned generation_bits = GenerationBits;

  using Bits = std::conditional_t<
      IndexBits + GenerationBits <= 16, std::uint16_t,
      std::conditional_t<IndexBits + GenerationBits <= 32, std::uint32_t, std::uint64_t>>;
  // Wide enough for any spare bits too, so that a forged handle cannot pass for a real one.
  using Index =
      std::conditional_t<sizeof(Bits) * 8 - GenerationBits <= 32, std::uint32_t, std::uint64_t>;

  // The null handle: all zero, and never issued.
  TENURE_INLINE constexpr BasicHandle() = default;

  // Any bits are safe: a pool rejects a handle that it did not issue.
  TENURE_INLINE static constexpr BasicHandle from_bits(Bits bits) noexcept {
    BasicHandle handle;
    handle.bits_ = bits;
    return handle;
  }

  TENURE_INLINE constexpr Bits bits() const noexcept { return bits_; }
  TENURE_INLINE constexpr Index index() const noexcept {
    return static_cast<Index>(bits_ >> GenerationBits);
  }
  TENURE_INLINE constexpr Bits generation() const noexcept {
    return static_cast<Bits>(bits_ & ((std::uint64_t{1} << GenerationBits) - 1));
  }

  // Whether this is not null. Only its pool knows whether the object lives.
  TENURE_INLINE constexpr explicit operator bool() const noexcept { return bits_ != 0; }

  // By index first, so that sorted handles visit their pool in memory order.
  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads the 0 that the compiler writes
  friend constexpr auto operator<=>(const BasicHandle&, const BasicHandle&) = default;

  template <class State>
  friend State AbslHashValue(State state, BasicHandle handle) {  // NOLINT(*-identifier-naming)
    return State::combine(static_cast<State&&>(state), handle.bits_);
  }

 private:
  Bits bits_ = 0;
};

template <class Tag>
using Handle = BasicHandle<Tag, 32, 32>;

template <class Tag>
using Handle32 = BasicHandle<Tag, 20, 12>;

namespace detail {

// Lets every bit of the input reach every bit of the result.
constexpr std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 29) * 0x9e3779b97f4a7c15;
  return bits ^ bits >> 32;
}

template <class H>
TENURE_INLINE constexpr H make_handle(std::uint64_t index, std::uint64_t generation) {
  return H::from_bits(static_cast<typename H::Bits>(index << H::generation_bits | generation));
}

}  // namespace detail
}  // namespace tenure

template <class Tag, unsigned IndexBits, unsigned GenerationBits>
struct std::hash<tenure::BasicHandle<Tag, IndexBits, GenerationBits>> {
  std::size_t operator()(tenure::BasicHandle<Tag, IndexBits, GenerationBits> h) const noexcept {
    return static_cast<std::size_t>(tenure::detail::scramble(h.bits()));
  }
};
