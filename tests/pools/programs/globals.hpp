#pragma once

#include "tenure/concurrent_pool.hpp"
#include "tenure/dense_pool.hpp"
#include "tenure/pool.hpp"
#include "tenure/shared_pool.hpp"

// Says when it is destructed. Moved-from objects are silent.
struct Loud {
  explicit Loud(const char* text) : name(text) {}
  Loud(Loud&& other) noexcept : name(other.name) { other.name = nullptr; }
  ~Loud() {
    if (name != nullptr) std::printf("destructed %s\n", name);
  }

  const char* name;
};

extern tenure::Pool<Loud> growing;
extern tenure::FixedPool<Loud> fixed;
extern tenure::DensePool<Loud> dense;
extern tenure::ColumnPool<Loud, Loud, int> columns;
extern tenure::SharedPool<Loud> shared;
extern tenure::ConcurrentPool<Loud> concurrent;
