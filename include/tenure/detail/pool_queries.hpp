// The calls that leave a container as it is, and so may run on many threads at once.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tenure/detail/layouts/layout.hpp"
#include "tenure/handle.hpp"

namespace tenure::detail {

template <class Layout, class H>
class PoolQueries {
  using Leased = typename Layout::template Leased<false>;
  using ConstLeased = typename Layout::template Leased<true>;
  using Range = Each<typename Layout::template Walk<H, false>>;
  using ConstRange = Each<typename Layout::template Walk<H, true>>;

 public:
  using handle_type = H;

  TENURE_INLINE bool contains(H handle) const {
    if constexpr (Layout::kConcurrent) {
      return objects_.is_live(core_.slots, handle.index(), handle.generation());
    } else {
      return core_.slots.is_live(handle.index(), handle.generation());
    }
  }

  HandleState state(H handle) const {
    if (contains(handle)) return HandleState::live;
    if (Layout::kConcurrent) return HandleState::dead;
    return core_.diagnose(raw(handle)) == ViolationKind::unconstructed_handle
               ? HandleState::allocated
               : HandleState::dead;
  }

  // A handle that is not live stops the program.
  TENURE_INLINE Leased lease(H handle, Site site = Site::current()) {
    const Slot slot = checked(handle, site);
    return {objects_.at(slot), observer_.lease(slot, site)};
  }
  TENURE_INLINE ConstLeased lease(H handle, Site site = Site::current()) const {
    const Slot slot = checked(handle, site);
    return {objects_.at(slot), observer_.lease(slot, site)};
  }

  // Empty if the handle is not live. These share no helper, which at -O0 would cost a tenth.
  TENURE_INLINE Leased try_lease(H handle, Site site = Site::current()) {
    const auto slot = static_cast<Slot>(handle.index());
    if (contains(handle)) return {objects_.at(slot), observer_.lease(slot, site)};
    return {};
  }
  TENURE_INLINE ConstLeased try_lease(H handle, Site site = Site::current()) const {
    const auto slot = static_cast<Slot>(handle.index());
    if (contains(handle)) return {objects_.at(slot), observer_.lease(slot, site)};
    return {};
  }

  // A try_lease() that leak reports do not count as a use: for inspectors and overlays.
  TENURE_INLINE ConstLeased peek(H handle, Site site = Site::current()) const {
    const auto slot = static_cast<Slot>(handle.index());
    if (contains(handle)) return {objects_.at(slot), observer_.peek(slot, site)};
    return {};
  }

  // Null, or a pointer that is good while the object lives. Only for pools that never move.
  TENURE_INLINE auto get(H handle, Site site = Site::current()) requires(!Layout::kMoves) {
    return hand_out<decltype(Leased().operator->())>(handle, site);
  }
  TENURE_INLINE auto get(H handle, Site site = Site::current()) const requires(!Layout::kMoves) {
    return hand_out<decltype(ConstLeased().operator->())>(handle, site);
  }

  // `for (auto [handle, object] : pool.each())`, in the order in which the objects lie.
  TENURE_INLINE Range each(Site site = Site::current()) { return each(0, kNoSlot, site); }
  TENURE_INLINE ConstRange each(Site site = Site::current()) const {
    return each(0, kNoSlot, site);
  }

  // The same over [first, last), of the capacity() that there is: for a parallel-for.
  TENURE_INLINE Range each(std::size_t first, std::size_t last, Site site = Site::current()) {
    return {{objects_, core_.slots, first, last}, observer_.each(core_, site)};
  }
  TENURE_INLINE ConstRange each(std::size_t first, std::size_t last,
                                Site site = Site::current()) const {
    return {{objects_, core_.slots, first, last}, observer_.each(core_, site)};
  }

  // A snapshot that holds no lease, so the loop over it may create.
  Handles<H> handles() const { return Handles<H>(core_.slots); }

  TENURE_INLINE std::size_t size() const { return core_.slots.counts().live; }
  TENURE_INLINE bool empty() const { return size() == 0; }
  // How many objects there is memory for. Retired and waiting slots take up some of it.
  std::size_t capacity() const {
    return Layout::kGrows ? smaller(objects_.capacity(), core_.slots.capacity()) : core_.slot_limit;
  }

  // These three inform leak reports. They do nothing with debug off, or if the handle is dead.

  // Gives the object a label, and says how many bytes it pins elsewhere.
  TENURE_INLINE void describe(H handle, Text label, std::uint64_t bytes = 0,
                              Site /*site*/ = Site::current()) const {
    if (is_tracked(handle)) observer_.describe(static_cast<Slot>(handle.index()), label, bytes);
  }
  // The object is long-lived on purpose.
  TENURE_INLINE void keep(H handle, Site /*site*/ = Site::current()) const {
    if (is_tracked(handle)) observer_.keep(static_cast<Slot>(handle.index()));
  }
  // The object should be gone within a few frames.
  TENURE_INLINE void expect_destroyed(H handle, Site /*site*/ = Site::current()) const {
    if (is_tracked(handle)) observer_.expect_destroyed(static_cast<Slot>(handle.index()));
  }

 protected:
  constexpr PoolQueries(Text name, std::size_t slot_limit, const PoolOptions& options)
      : core_{{}, options, smaller(slot_limit, kIndexLimit), Name(name), Layout::kThreaded},
        observer_(Observer::of<H>()) {}

  // The source is left empty and usable.
  PoolQueries(PoolQueries&& other) noexcept
      : objects_(detail::take(other.objects_)),
        core_{take(other.core_.slots), other.core_.options, other.core_.slot_limit,
              static_cast<Name&&>(other.core_.name), Layout::kThreaded},
        observer_(static_cast<Observer&&>(other.observer_)) {
    objects_.follow(core_, observer_);
  }
  PoolQueries& operator=(PoolQueries&& other) noexcept {
    objects_ = detail::take(other.objects_);
    core_ = static_cast<PoolCore&&>(other.core_);
    other.core_.slots = {};
    observer_ = static_cast<Observer&&>(other.observer_);
    objects_.follow(core_, observer_);
    return *this;
  }
  ~PoolQueries() = default;

  TENURE_INLINE static RawHandle raw(H handle) { return {handle.index(), handle.generation()}; }

  Layout objects_;
  PoolCore core_;
  Observer observer_;

 private:
  static constexpr std::size_t kIndexLimit =
      H::index_bits < 32 ? std::size_t{1} << H::index_bits % 32 : kNoSlot;

  TENURE_INLINE bool is_tracked(H handle) const {
    return TENURE_TRACKING && state(handle) != HandleState::dead;
  }

  TENURE_INLINE Slot checked(H handle, const Site& site) const {
    if (!contains(handle)) [[unlikely]] {
      observer_.refuse_lease(core_, raw(handle), site);
    }
    return static_cast<Slot>(handle.index());
  }

  template <class Pointer>
  TENURE_INLINE Pointer hand_out(H handle, const Site& site) const {
    if (!contains(handle)) return nullptr;
    observer_.hand_out(static_cast<Slot>(handle.index()), site);
    return objects_.at(static_cast<Slot>(handle.index()));
  }
};

}  // namespace tenure::detail
