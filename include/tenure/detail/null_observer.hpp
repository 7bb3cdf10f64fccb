// With debug off, nothing is recorded. Misuse that a container cannot survive ends the program.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tenure/detail/pool_core.hpp"
#include "tenure/site.hpp"

#define TENURE_CHANGE TENURE_INLINE

// NOLINTBEGIN(readability-convert-member-functions-to-static, readability-named-parameter)
namespace tenure::detail {

constexpr std::size_t kRedzone = 0;

struct Opened {};

class Ticket {
 public:
  Ticket() = default;
  TENURE_INLINE explicit Ticket(Opened) {}
  TENURE_INLINE void visit(Slot) const {}
};

class Observer {
 public:
  template <class H>
  static constexpr Observer of() {
    return {};
  }

  bool joined() const { return false; }
  void leave() {}

  TENURE_INLINE Opened lease(Slot, Site) const { return {}; }
  TENURE_INLINE Opened peek(Slot, Site) const { return {}; }
  TENURE_INLINE Opened each(const PoolCore&, Site) const { return {}; }
  TENURE_INLINE Opened span(const PoolCore&, const Tenant*, std::size_t, std::size_t, Site) const {
    return {};
  }
  TENURE_INLINE void hand_out(Slot, Site) const {}
  TENURE_INLINE void describe(Slot, Text, std::uint64_t) const {}
  TENURE_INLINE void keep(Slot) const {}
  TENURE_INLINE void expect_destroyed(Slot) const {}

  [[noreturn]] TENURE_COLD void refuse_lease(const PoolCore& core, RawHandle handle, Site) const {
    core.stop(core.diagnose(handle),
              "lease() of a handle that is not live; build with TENURE_DEBUG to learn more");
  }
  [[noreturn]] static void refuse_ref(ViolationKind kind, Text pool, Site) {
    stop(kind, pool, "the Ref is empty; build with TENURE_DEBUG to learn more");
  }
};

class Change {
 public:
  TENURE_INLINE Change(const Observer&, const PoolCore&, Call, const Site&, bool = false) {}

  struct Begun {};
  TENURE_INLINE void resume(const Begun&) {}
  TENURE_INLINE Begun begun() const { return {}; }

  TENURE_INLINE void constructing(Slot) {}
  TENURE_INLINE void created(Slot, std::uint32_t) {}
  TENURE_INLINE void allocated(Slot, std::uint32_t) {}
  TENURE_INLINE void constructed(Slot) {}
  TENURE_INLINE void skipped_owners(Slot) {}
  TENURE_INLINE void killed(Slot) {}
  TENURE_INLINE void deferred(Slot) {}
  TENURE_INLINE void flushed(Slot) {}
  TENURE_INLINE void destructing(Slot) {}
  TENURE_INLINE void vacated(Slot) {}
  TENURE_INLINE void moving(Slot, Place) {}
  TENURE_INLINE void moved(Slot, Place) {}
  void attach(const Storage&) {}
  void detach(std::size_t) {}

  TENURE_INLINE bool any_lease() const { return false; }
  TENURE_INLINE bool leased(Slot) const { return false; }
  TENURE_INLINE bool is_in_others_statement(Slot) const { return false; }
  TENURE_INLINE bool holds_up_moves(Slot) const { return false; }
  TENURE_INLINE void destroying_leased(Slot) const {}
  TENURE_INLINE void refuse_destroy(RawHandle) const {}

  [[noreturn]] TENURE_COLD void exhausted(const PoolCore& core, Shortage shortage) const {
    char detail[96];
    std::snprintf(detail, sizeof detail, "%s, with %zu live objects and %zu retired slots",
                  shortage == Shortage::memory ? "out of memory" : "full", core.slots.counts().live,
                  core.slots.counts().retired);
    core.stop(ViolationKind::pool_exhausted, detail);
  }
};

class Relocation {
 public:
  explicit Relocation(Change&) {}
  void commit(const Storage*, std::size_t, const Packing&) {}
};

}  // namespace tenure::detail
// NOLINTEND(readability-convert-member-functions-to-static, readability-named-parameter)
