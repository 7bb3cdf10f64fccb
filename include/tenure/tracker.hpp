// Leak reports for ids that something else hands out: OpenGL names, Lua references, your own pools.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "tenure/detail/mode.hpp"
#include "tenure/detail/text.hpp"
#include "tenure/site.hpp"
#include "tenure/tenure.h"

namespace tenure {

struct TrackerOptions {
  bool resident = false;  // every id is long-lived on purpose, as if by keep()
};

namespace detail {

// Any integer, enumerator or pointer.
struct Id {
  template <class Number>
  requires std::is_integral_v<Number> || std::is_enum_v<Number> TENURE_INLINE constexpr Id(
      Number number)
      : bits(static_cast<std::uint64_t>(number)) {}
  TENURE_INLINE Id(const void* address) : bits(reinterpret_cast<std::uintptr_t>(address)) {}

  std::uint64_t bits;
};

// Owns something of the runtime's, which with debug off is nothing at all.
#if TENURE_TRACKING
template <class T, void (*End)(T*)>
class Owner {
 public:
  TENURE_INLINE explicit Owner(T* owned = nullptr) : owned_(owned) {}
  Owner(Owner&& other) noexcept : owned_(other.owned_) { other.owned_ = nullptr; }
  Owner& operator=(Owner&& other) noexcept {
    Owner source(static_cast<Owner&&>(other));
    const Owner ended(owned_);
    owned_ = source.owned_;
    source.owned_ = nullptr;
    return *this;
  }
  // A global may be called after its end, so the store must not be optimised away.
  TENURE_INLINE ~Owner() {
    T* owned = owned_;
    const_cast<T* volatile&>(owned_) = nullptr;
    End(owned);
  }

  TENURE_INLINE T* get() const { return owned_; }

 private:
  T* owned_;
};
using TrackerOwner = Owner<tenure_tracker, tenure_tracker_close>;
using LeaseOwner = Owner<tenure_lease, tenure_lease_end>;

TENURE_API tenure_tracker* open_tracker(Text name, TrackerOptions options);
TENURE_API void describe_id(tenure_tracker* tracker, std::uint64_t id, Text label,
                            std::uint64_t bytes);
#else
template <class T>
class Owner {
 public:
  TENURE_INLINE explicit Owner(T* /*owned*/ = nullptr) {}
  Owner(Owner&&) noexcept = default;
  Owner& operator=(Owner&&) noexcept = default;
  TENURE_INLINE ~Owner() {}  // NOLINT(modernize-use-equals-default): as for Lease

  // NOLINTNEXTLINE(readability-convert-member-functions-to-static)
  TENURE_INLINE T* get() const { return nullptr; }
};
using TrackerOwner = Owner<tenure_tracker>;
using LeaseOwner = Owner<tenure_lease>;

inline tenure_tracker* open_tracker(Text /*name*/, TrackerOptions /*options*/) { return nullptr; }
inline void describe_id(tenure_tracker* /*tracker*/, std::uint64_t /*id*/, Text /*label*/,
                        std::uint64_t /*bytes*/) {}
#endif

}  // namespace detail

// Any thread may call it. Ids may be zero, may be reused, and may be older than the tracker: one
// that it does not know is counted, and otherwise ignored. With debug off it is empty.
class Tracker : private detail::TrackerOwner {
 public:
  using Id = detail::Id;
  using Lease = detail::LeaseOwner;

  explicit Tracker(detail::Text name, TrackerOptions options = {})
      : Owner(detail::open_tracker(name, options)) {}

  // An id that is created again while it lives replaces the earlier one.
  TENURE_INLINE void created(Id id, std::uint64_t bytes = 0, Site site = Site::current()) const {
    tenure_created(get(), id.bits, bytes, site.file(), site.line(), site.function());
  }
  TENURE_INLINE void created(Id id, Site site) const { created(id, 0, site); }
  // Without any such call, no id of this tracker is thought idle.
  TENURE_INLINE void used(Id id, Site /*site*/ = Site::current()) const {
    tenure_used(get(), id.bits);
  }
  TENURE_INLINE void destroyed(Id id, Site site = Site::current()) const {
    tenure_destroyed(get(), id.bits, site.file(), site.line(), site.function());
  }
  // Every id has been destroyed. The tracker's own end means the same.
  TENURE_INLINE void cleared(Site site = Site::current()) const {
    tenure_cleared(get(), site.file(), site.line(), site.function());
  }

  // As for a pool. With 0 bytes the id keeps those that it was created with.
  void describe(Id id, detail::Text label, std::uint64_t bytes = 0,
                Site /*site*/ = Site::current()) const {
    detail::describe_id(get(), id.bits, label, bytes);
  }
  void keep(Id id, Site /*site*/ = Site::current()) const { tenure_keep(get(), id.bits); }
  void expect_destroyed(Id id, Site /*site*/ = Site::current()) const {
    tenure_expect_destroyed(get(), id.bits);
  }

  struct Stats {
    std::uint64_t live;
    std::uint64_t unknown;  // calls about an id that was not live, or creations of one that was
  };
  Stats stats() const { return {tenure_live_ids(get()), tenure_unknown_ids(get())}; }

  // The rest is for a pool of your own.

  // A use that lasts. Meanwhile it is a violation to destroy the id, or to call may_relocate().
  [[nodiscard]] TENURE_INLINE Lease lease(Id id, Site site = Site::current()) const {
    return Lease(tenure_lease_begin(get(), id.bits, site.file(), site.line(), site.function()));
  }
  // Call it wherever the pool could move its objects, whether or not it will this time.
  TENURE_INLINE void may_relocate(Site site = Site::current()) const {
    tenure_may_relocate(get(), site.file(), site.line(), site.function());
  }
  // Under AddressSanitizer, any access to poisoned bytes is a fault. Unpoison them before reuse,
  // and before their memory is given back.
  static void poison(const void* slot, std::size_t bytes) { tenure_poison(slot, bytes); }
  static void unpoison(const void* slot, std::size_t bytes) { tenure_unpoison(slot, bytes); }
};

}  // namespace tenure
