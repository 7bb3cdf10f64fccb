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

// Where an object lies in its container's arrays: its slot, unless the container is packed.
using Place = std::uint32_t;

// One array, which holds the places [first, first + places). Each takes `size` of `stride` bytes.
struct Storage {
  char* base = nullptr;
  std::size_t first = 0;
  std::size_t places = 0;
  std::size_t size = 0;
  std::size_t stride = 0;
};

// The object in one place of a packed container. `generation` is 0 unless it is live.
struct Tenant {
  Slot slot;
  std::uint32_t generation;
};

// Which object lies where. All null, unless the container is packed.
struct Packing {
  const Place* places = nullptr;   // by slot
  const Tenant* owners = nullptr;  // by place
  std::size_t size = 0;
};

// X(enumerator, as messages spell it)
#define TENURE_CALLS(X)             \
  X(create, "create")               \
  X(try_create, "try_create")       \
  X(create_at, "create_at")         \
  X(allocate, "allocate")           \
  X(try_allocate, "try_allocate")   \
  X(construct, "construct")         \
  X(reserve, "reserve")             \
  X(shrink_to_fit, "shrink_to_fit") \
  X(sort, "sort")                   \
  X(erase_if, "erase_if")           \
  X(load, "load")                   \
  X(collect, "collect")             \
  X(destroy, "destroy")             \
  X(destroy_later, "destroy_later") \
  X(flush, "flush")                 \
  X(clear, "clear")                 \
  X(teardown, "~Pool")              \
  X(lease, "lease")                 \
  X(peek, "peek")                   \
  X(each, "each")                   \
  X(span, "span")                   \
  X(destroyed, "destroyed")         \
  X(cleared, "cleared")             \
  X(close, "close")                 \
  X(may_relocate, "may_relocate")   \
  X(deallocate, "deallocate")       \
  X(release, "release")

enum class Call : std::uint8_t {
#define TENURE_ENUMERATOR(enumerator, name) enumerator,
  TENURE_CALLS(TENURE_ENUMERATOR)
#undef TENURE_ENUMERATOR
};

// Whether a lease of this kind holds the whole array, and no one object.
constexpr bool holds_array(Call call) { return call == Call::each || call == Call::span; }

// Why a pool cannot take another object.
enum class Shortage : std::uint8_t { max_size, slots, memory };

// Ends the program with one line.
[[noreturn]] TENURE_COLD inline void stop(ViolationKind kind, Text pool, const char* detail) {
  std::fprintf(stderr, "tenure: ERROR: %s in pool \"", to_string(kind));
  for (std::size_t i = 0; i < pool.size; ++i) {
    const auto c = static_cast<unsigned char>(pool.data[i]);
    std::fputc(c < ' ' || c == 0x7f ? '?' : c, stderr);
  }
  std::fprintf(stderr, "\": %s\n", detail);
  std::abort();
}

struct PoolCore {
  SlotTable slots;
  PoolOptions options;
  std::size_t slot_limit;  // a fixed pool's capacity, or what the handle's index can count
  Name name;
  bool threaded = false;  // other threads may open leases while it is being changed
  bool ended = false;     // the container's destructor has run

  // What is wrong with a handle that is not live.
  ViolationKind diagnose(RawHandle handle) const {
    if (handle.index == 0 && handle.generation == 0) return ViolationKind::null_handle;
    if (slots.is_reserved(handle.index, handle.generation) ||
        slots.is_building(handle.index, handle.generation)) {
      return ViolationKind::unconstructed_handle;
    }
    return slots.ever_issued(handle.index, handle.generation) ? ViolationKind::stale_handle
                                                              : ViolationKind::foreign_handle;
  }

  [[noreturn]] void stop(ViolationKind kind, const char* detail) const {
    detail::stop(kind, name, detail);
  }
};

}  // namespace tenure::detail
