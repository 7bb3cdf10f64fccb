// The pool and its yardsticks behind one interface, which costs nothing even at -O0.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "floor.hpp"
#include "tenure/pool.hpp"

template <std::size_t Bytes>
struct Object {
  std::uint64_t words[Bytes / 8];
};

// Each contender is told how many objects will come.
template <class T>
struct OnFloor {
  using Handle = typename Floor<T>::Handle;
  using Value = T;
  static constexpr const char* kName = "floor";

  explicit OnFloor(std::uint32_t count) : floor(count) {}
  TENURE_INLINE Handle create(const T& value) { return floor.create(value); }
  TENURE_INLINE void destroy(Handle handle) { floor.destroy(handle); }
  TENURE_INLINE std::uint64_t read(Handle handle) {
    const T* object = floor.get(handle);
    return object != nullptr ? object->words[0] : 0;
  }
  std::uint64_t sum(const std::vector<Handle>& /*live*/) {
    std::uint64_t total = 0;
    floor.each([&](const T& object) { total += object.words[0]; });
    return total;
  }

  Floor<T> floor;
};

template <class T>
struct InPool {
  using Handle = tenure::Handle<T>;
  using Value = T;
  static constexpr const char* kName = "pool";

  explicit InPool(std::uint32_t count) { pool.reserve(count); }
  TENURE_INLINE Handle create(const T& value) { return pool.create(value); }
  TENURE_INLINE void destroy(Handle handle) { pool.destroy(handle); }
  TENURE_INLINE std::uint64_t read(Handle handle) {
    const auto object = pool.try_lease(handle);
    return object ? object->words[0] : 0;
  }
  std::uint64_t sum(const std::vector<Handle>& /*live*/) {
    std::uint64_t total = 0;
    for (const auto [handle, object] : pool.each()) total += object.words[0];
    return total;
  }

  tenure::Pool<T> pool{"objects"};
};

// It checks nothing, and iterates over the caller's list of pointers.
template <class T>
struct OnHeap {
  using Handle = T*;
  using Value = T;
  static constexpr const char* kName = "new";

  explicit OnHeap(std::uint32_t /*count*/) {}
  TENURE_INLINE static Handle create(const T& value) { return new T(value); }
  TENURE_INLINE static void destroy(Handle handle) { delete handle; }
  TENURE_INLINE static std::uint64_t read(Handle handle) { return handle->words[0]; }
  static std::uint64_t sum(const std::vector<Handle>& live) {
    std::uint64_t total = 0;
    for (const T* object : live) total += object->words[0];
    return total;
  }
};
