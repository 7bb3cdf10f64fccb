// The base of a counted reference, which lets reports say who holds an object. With debug off it
// is empty.
#pragma once

#include "tenure/detail/observer.hpp"

namespace tenure::detail {

#if TENURE_TRACKING

struct HolderRecord;

// Any thread may copy, move and drop one, also while its pool changes and after the pool is gone.
// Its own address tells the tracker whether it lies inside another pooled object.
class Holder {
 public:
  constexpr Holder() = default;
  // `slot` is live.
  TENURE_INLINE Holder(const Observer& observer, Slot slot, const Site& site)
      : record_(hold(observer.record_, slot, site, this)) {}
  // A site in a container's header is passed over for the stack. Others are taken at their word,
  // as g++ gives a copy into a temporary aggregate the wrong line in its debug information.
  TENURE_INLINE Holder(const Holder& other, const Site& site)
      : record_(other.record_ != nullptr ? copy(other.record_, site, this) : nullptr) {}
  TENURE_INLINE Holder(Holder&& other) noexcept { adopt(other); }
  TENURE_INLINE Holder& operator=(Holder&& other) noexcept {
    if (this == &other) return *this;
    if (record_ != nullptr) drop(record_);
    adopt(other);
    return *this;
  }
  TENURE_INLINE ~Holder() {
    if (record_ != nullptr) drop(record_);
  }

 private:
  TENURE_INLINE void adopt(Holder& other) noexcept {
    record_ = other.record_;
    if (record_ == nullptr) return;
    other.record_ = nullptr;
    moved(record_, this);
  }

  TENURE_API static HolderRecord* hold(PoolRecord* pool, Slot slot, const Site& site,
                                       Holder* at) noexcept;
  TENURE_API static HolderRecord* copy(const HolderRecord* original, const Site& site,
                                       Holder* at) noexcept;
  TENURE_API static void moved(HolderRecord* record, Holder* to) noexcept;
  TENURE_API static void drop(HolderRecord* record) noexcept;

  HolderRecord* record_ = nullptr;
};

#else

class Holder {
 public:
  constexpr Holder() = default;
  TENURE_INLINE Holder(const Observer& /*observer*/, Slot /*slot*/, const Site& /*site*/) {}
  TENURE_INLINE Holder(const Holder& /*other*/, const Site& /*site*/) {}
};

#endif

}  // namespace tenure::detail
