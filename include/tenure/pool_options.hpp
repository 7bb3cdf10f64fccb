#pragma once

#include <cstddef>
#include <cstdint>

namespace tenure {

// Where a pool gets its memory: by default from operator new. It must outlive the pool.
struct Allocator {
  using Allocate = void* (*)(void* user, std::size_t bytes, std::size_t alignment);
  using Deallocate = void (*)(void* user, void* block, std::size_t bytes, std::size_t alignment);

  constexpr Allocator() = default;

  // To fail, `on_allocate` may throw or return null.
  constexpr Allocator(Allocate on_allocate, Deallocate on_deallocate, void* user_pointer = nullptr)
      : allocate(on_allocate), deallocate(on_deallocate), user(user_pointer) {}

  // A std::pmr::memory_resource, or anything else with its two functions.
  template <class Resource>
  requires requires(Resource& r, std::size_t n) { r.deallocate(r.allocate(n, n), n, n); }
  constexpr Allocator(Resource* resource)
      : allocate([](void* r, std::size_t bytes, std::size_t alignment) -> void* {
          return static_cast<Resource*>(r)->allocate(bytes, alignment);
        }),
        deallocate([](void* r, void* block, std::size_t bytes, std::size_t alignment) {
          static_cast<Resource*>(r)->deallocate(block, bytes, alignment);
        }),
        user(resource) {}

  Allocate allocate = nullptr;
  Deallocate deallocate = nullptr;
  void* user = nullptr;
};

// Any number, zero included, or none.
struct Seed {
  constexpr Seed() = default;
  constexpr Seed(std::uint64_t number) : value(number), given(true) {}

  std::uint64_t value = 0;
  bool given = false;
};

struct PoolOptions {
  std::size_t max_size = ~std::size_t{0};  // the most objects that may be live at once
  Seed seed = {};         // pools with one name and one seed issue the same handles, anywhere
  bool resident = false;  // every object is long-lived on purpose, as if by keep()
  Allocator allocator = {};
};

// What a handle stands for in a pool.
enum class HandleState : std::uint8_t {
  dead,       // or null, or another pool's
  allocated,  // by allocate(), and construct() has yet to finish
  live,
};

struct PoolStats {
  std::size_t live = 0;
  std::size_t peak = 0;     // the most that were live at once
  std::size_t retired = 0;  // slots that have used up their generations
  std::size_t waiting = 0;  // objects that destroy_later() has left for flush()
};

}  // namespace tenure
