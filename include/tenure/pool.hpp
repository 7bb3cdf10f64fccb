// Pools of objects named by handles. The calls are in docs/pools.md, and in detail/basic_pool.hpp
// and the classes that it derives from.
//
// Leases and iteration may run on many threads at once. Creating and destroying need a lock of
// yours, as with standard containers.
#pragma once

#include <cstddef>

#include "tenure/detail/basic_pool.hpp"
#include "tenure/detail/layouts/slot_array.hpp"
#include "tenure/handle.hpp"
#include "tenure/lease.hpp"
#include "tenure/pool_options.hpp"
#include "tenure/site.hpp"

namespace tenure {

// Grows, and moves its objects to do so: nothing may be created while a lease is open.
template <class T, class H = Handle<T>>
class Pool : public detail::BasicPool<detail::SlotArray<T, true>, H, T> {
 public:
  using value_type = T;

  constexpr Pool() : Pool("unnamed") {}
  constexpr explicit Pool(detail::Text name, const PoolOptions& options = {})
      : Pool::BasicPool(name, ~std::size_t{0}, options) {}
};

// Never moves its objects, so T need not be movable. It touches memory only as it fills.
template <class T, class H = Handle<T>>
class FixedPool : public detail::BasicPool<detail::SlotArray<T, false>, H, T> {
 public:
  using value_type = T;

  constexpr FixedPool(detail::Text name, std::size_t capacity, const PoolOptions& options = {})
      : FixedPool::BasicPool(name, capacity, options) {}
};

}  // namespace tenure
