// A record for each counted reference.
#include "tenure/detail/holder.hpp"
#include "tracker/pools.hpp"

namespace tenure::detail {

struct HolderRecord {
  PoolRecord* pool;
  Slot slot;
  Holder* address;
};

HolderRecord* Holder::hold(PoolRecord* pool, Slot slot, const Site& /*site*/, Holder* at) noexcept {
  const sanitizers::Unseen unseen;
  return new (std::nothrow) HolderRecord{pool, slot, at};
}

HolderRecord* Holder::copy(const HolderRecord* original, Holder* at) noexcept {
  return hold(original->pool, original->slot, Site::unknown(), at);
}

void Holder::moved(HolderRecord* record, Holder* to) noexcept { record->address = to; }

void Holder::drop(HolderRecord* record) noexcept {
  const sanitizers::Unseen unseen;
  delete record;
}

}  // namespace tenure::detail
