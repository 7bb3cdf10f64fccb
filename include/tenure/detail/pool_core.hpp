// The part of a container that does not depend on its types, which is all that the tracker sees.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "tenure/detail/slot_table.hpp"
#include "tenure/detail/text.hpp"
#include "tenure/pool_options.hpp"
#include "tenure/violation.hpp"

namespace tenure::detail {

// A handle of any layout.
struct RawHandle {
  std::uint64_t index;
  std::uint64_t generation;
};

// Where a container's objects lie: object i takes the first `size` of `stride` bytes.
struct Storage {
  char* base = nullptr;
  std::size_t slots = 0;
  std::size_t size = 0;
  std::size_t stride = 0;
};

// X(enumerator, as messages spell it)
#define TENURE_CALLS(X)             \
  X(create, "create")               \
  X(try_create, "try_create")       \
  X(reserve, "reserve")             \
  X(destroy, "destroy")             \
  X(destroy_later, "destroy_later") \
  X(flush, "flush")                 \
  X(clear, "clear")                 \
  X(teardown, "~Pool")              \
  X(lease, "lease")                 \
  X(peek, "peek")                   \
  X(each, "each")                   \
  X(destroyed, "destroyed")         \
  X(cleared, "cleared")             \
  X(may_relocate, "may_relocate")   \
  X(deallocate, "deallocate")       \
  X(release, "release")

enum class Call : std::uint8_t {
#define TENURE_ENUMERATOR(enumerator, name) enumerator,
  TENURE_CALLS(TENURE_ENUMERATOR)
#undef TENURE_ENUMERATOR
};

// Why a pool cannot take another object.
enum class Shortage : std::uint8_t { max_size, slots, memory };

struct PoolCore {
  SlotTable slots;
  PoolOptions options;
  std::size_t slot_limit;  // a fixed pool's capacity, or what the handle's index can count
  Name name;
  bool ended = false;  // the container's destructor has run

  // What is wrong with a handle that is not live.
  ViolationKind diagnose(RawHandle handle) const {
    if (handle.index == 0 && handle.generation == 0) return ViolationKind::null_handle;
    return slots.ever_issued(handle.index, handle.generation) ? ViolationKind::stale_handle
                                                              : ViolationKind::foreign_handle;
  }

  // Ends the program with one line.
  [[noreturn]] TENURE_COLD void stop(ViolationKind kind, const char* detail) const {
    std::fprintf(stderr, "tenure: ERROR: %s in pool \"", to_string(kind));
    for (std::size_t i = 0; i < name.size(); ++i) {
      const auto c = static_cast<unsigned char>(name.data()[i]);
      std::fputc(c < ' ' || c == 0x7f ? '?' : c, stderr);
    }
    std::fprintf(stderr, "\": %s\n", detail);
    std::abort();
  }
};

}  // namespace tenure::detail
