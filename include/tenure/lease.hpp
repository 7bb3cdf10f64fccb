#pragma once

#include <type_traits>

#include "tenure/detail/observer.hpp"

namespace tenure {

// A pointer to a pooled object that is good until the lease ends. A temporary lease lasts to the
// end of its statement. It may be moved to, and end on, any thread. With debug off it is only the
// pointer.
template <class T>
class Lease : private detail::Ticket {
 public:
  TENURE_INLINE Lease() = default;
  TENURE_INLINE Lease(T* object, detail::Opened opened) : Ticket(opened), object_(object) {}

  TENURE_INLINE Lease(Lease&& other) noexcept
      : Ticket(static_cast<Ticket&&>(other)), object_(other.object_) {
    other.object_ = nullptr;
  }
  template <class U>
  requires std::is_convertible_v<U*, T*> Lease(Lease<U>&& other)
  noexcept : Ticket(static_cast<Ticket&&>(other)), object_(detail::take(other.object_)) {}

  Lease& operator=(Lease&& other) noexcept {
    object_ = detail::take(other.object_);
    Ticket::operator=(static_cast<Ticket&&>(other));
    return *this;
  }

  // Not defaulted, so that a lease held only for its scope is no "unused variable" in either mode.
  TENURE_INLINE ~Lease() {}  // NOLINT(modernize-use-equals-default)

  TENURE_INLINE T* operator->() const noexcept TENURE_BORROWED { return object_; }
  TENURE_INLINE T& operator*() const noexcept TENURE_BORROWED { return *object_; }
  TENURE_INLINE T* get() const noexcept TENURE_BORROWED { return object_; }
  TENURE_INLINE explicit operator bool() const noexcept { return object_ != nullptr; }

  // Ends the lease early.
  void reset() noexcept { *this = Lease(); }

 private:
  template <class U>
  friend class Lease;

  T* object_ = nullptr;
};

}  // namespace tenure
