// Knows a call stack by a hash. Where frame pointers chain the frames it reads them itself, and
// only within the thread's stack, since code that has none leaves anything at all in the chain.
#pragma once

#include <array>
#include <cstdint>

#include "platform/os.hpp"
#include "platform/sanitizers.hpp"
#include "tenure/detail/compiler.hpp"

namespace tenure::detail {

class CallStack {
 public:
  CallStack() = default;
  explicit CallStack(os::Range range)
      : mapped_(range), range_(sanitizers::checks_our_reads() ? os::Range{} : range) {}

  // Visits each return address, from `frame` outwards.
  void walk(const void* frame, absl::FunctionRef<void(std::uintptr_t)> visit) const {
    os::walk_stack(mapped_, frame, visit);
  }

  // Mixes every return address into `seed`. In a walk each load waits for the one before it. But
  // frames often lie where they did the last time, and then all of them can be read at once.
  TENURE_INLINE std::uint64_t hash(const void* frame, std::uint64_t seed) {
    auto at = reinterpret_cast<std::uintptr_t>(frame);
    std::uintptr_t* known = trail_.data();
    if (at == *known) {
      for (; read(at).caller == known[1]; at = reload(*++known))
        seed = mix(seed, read(at).return_address);
    } else if (!range_.contains(at)) {
      return hash_slowly(frame, seed);
    }
    walk_up_to(range_.end, at, [&](const StackFrame& next) {
      seed = mix(seed, next.return_address);
      if (known != &trail_.back()) *known++ = reinterpret_cast<std::uintptr_t>(&next);
    });
    *known = kNoFrame;
    return seed;
  }

 private:
  struct [[gnu::packed, gnu::may_alias]] StackFrame {
    std::uintptr_t caller;  // the address of its frame
    std::uintptr_t return_address;
  };

  static constexpr auto kNoFrame = static_cast<std::uintptr_t>(0xa3c59ac1f04d8e6b);

  static const StackFrame& read(std::uintptr_t at) {
    return *reinterpret_cast<const StackFrame*>(at);
  }

  // Or the compiler would take the word from the stack, having found it equal.
  static std::uintptr_t reload(const volatile std::uintptr_t& word) { return word; }

  // The slow part of this does not wait for the hash so far.
  static std::uint64_t mix(std::uint64_t hash, std::uintptr_t address) {
    return hash * 9 + __builtin_bswap64(address * 0x9e3779b97f4a7c15);
  }

  template <class Visit>
  static void walk_up_to(std::uintptr_t end, std::uintptr_t at, Visit visit) {
    while (true) {
      const std::uintptr_t caller = read(at).caller;
      visit(read(at));
      if (caller <= at || caller > end - sizeof(StackFrame)) return;
      at = caller;
    }
  }

  TENURE_OUTLINE std::uint64_t hash_slowly(const void* frame, std::uint64_t seed) const {
    walk(frame, [&](std::uintptr_t address) { seed = mix(seed, address); });
    return seed;
  }

  os::Range mapped_;
  os::Range range_;                         // where hash() may read as it likes
  std::array<std::uintptr_t, 64> trail_{};  // where the frames of the last hash() were, to kNoFrame
};

}  // namespace tenure::detail
