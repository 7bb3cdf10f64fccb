// Counted references to the objects of a SharedPool.
#pragma once

#include "tenure/detail/holder.hpp"
#include "tenure/detail/layouts/ref_counts.hpp"
#include "tenure/handle.hpp"
#include "tenure/lease.hpp"

namespace tenure {

namespace detail {
template <class T>
class CountedChunks;
}

// Keeps its object from being collected. Any thread may copy, drop and use one, while the pool
// grows or collects. It is empty once the object has been destroyed, or the pool has.
template <class T, class H = Handle<T>>
class Ref : private detail::Holder {
 public:
  constexpr Ref() = default;
  constexpr Ref(decltype(nullptr)) {}
  TENURE_INLINE Ref(const Ref& other, Site site = Site::current()) noexcept
      : Holder(other, site), group_(other.group_), handle_(other.handle_) {
    if (group_ != nullptr) group_->add(slot());
  }
  TENURE_INLINE Ref(Ref&& other) noexcept
      : Holder(static_cast<Holder&&>(other)), group_(other.group_), handle_(other.handle_) {
    other.group_ = nullptr;
  }
  // By value, for copies and moves alike. What this held is dropped last, so `a = a->next` is safe.
  TENURE_INLINE Ref& operator=(Ref other) noexcept {
    Group* const old_group = group_;
    const H old_handle = handle_;
    Holder::operator=(static_cast<Holder&&>(other));
    group_ = other.group_;
    handle_ = other.handle_;
    other.group_ = old_group;
    other.handle_ = old_handle;
    return *this;
  }
  TENURE_INLINE ~Ref() {
    if (group_ == nullptr) return;
    Holder::operator=(Holder());  // first, as the slot may have a new owner right after the drop
    group_->drop(slot());
  }

  // Nothing dies here. An object whose last Ref is gone waits for collect().
  TENURE_INLINE void reset() noexcept { const Ref dropped(static_cast<Ref&&>(*this)); }

  TENURE_INLINE explicit operator bool() const noexcept {
    return group_ != nullptr && !group_->is_dead(slot());
  }
  // The weak reference. Null if this is empty.
  TENURE_INLINE H handle() const noexcept { return *this ? handle_ : H(); }

  // A lease for one statement, or for a scope. An empty Ref stops the program.
  TENURE_INLINE Lease<T> operator->() const { return lease(Site::unknown()); }
  TENURE_INLINE Lease<T> lease(Site site = Site::current()) const {
    if (!*this) [[unlikely]] {
      refuse(site);
    }
    return {object(), group_->owner->observer->lease(slot(), site)};
  }
  TENURE_INLINE Lease<T> try_lease(Site site = Site::current()) const {
    return *this ? lease(site) : Lease<T>();
  }

  // Null, or a pointer that is good while the object lives.
  TENURE_INLINE T* get(Site site = Site::current()) const {
    if (!*this) return nullptr;
    group_->owner->observer->hand_out(slot(), site);
    return object();
  }
  // The same, but an empty Ref stops the program.
  TENURE_INLINE T& operator*() const {
    if (!*this) [[unlikely]] {
      refuse(Site::unknown());
    }
    return *get(Site::unknown());
  }

  // Empty ones are all equal.
  friend bool operator==(const Ref& a, const Ref& b) noexcept {
    return a.handle() == b.handle() && (!a || a.group_ == b.group_);
  }

 private:
  friend class detail::CountedChunks<T>;
  using Group = detail::RefCounts::Group;

  // It has been counted.
  TENURE_INLINE Ref(Group& group, H handle, const Site& site)
      : Holder(*group.owner->observer, static_cast<detail::Slot>(handle.index()), site),
        group_(&group),
        handle_(handle) {}

  TENURE_INLINE detail::Slot slot() const { return static_cast<detail::Slot>(handle_.index()); }
  TENURE_INLINE T* object() const { return group_->object<T>(slot()); }

  [[noreturn]] TENURE_COLD void refuse(const Site& site) const {
    if (group_ == nullptr)
      detail::Observer::refuse_ref(ViolationKind::null_handle, "unknown", site);
    const detail::RefCounts& counts = *group_->owner;
    if (counts.core == nullptr) {
      detail::Observer::refuse_ref(ViolationKind::stale_handle, counts.name, site);
    }
    counts.observer->refuse_lease(*counts.core, {handle_.index(), handle_.generation()}, site);
  }

  Group* group_ = nullptr;
  H handle_;
};

}  // namespace tenure
