#pragma once

#include "tenure/pool.hpp"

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
