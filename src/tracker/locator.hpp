// Finds the pooled object that an address lies in, without a lock.
#pragma once

#include <array>
#include <cstdint>

#include "tracker/pools.hpp"

namespace tenure::detail {

// For one thread at a time. It remembers the arrays, and the gaps between them, that addresses
// have fallen in, so that its cost seldom depends on the number of pools.
class Locator {
 public:
  ObjectId object_around(std::uintptr_t address) {
    Stretch& stretch = known_[address / 4096 % known_.size()];
    if (stretch.arrays != SlotMemory::arrays_added || address - ~stretch.inverse >= stretch.bytes) {
      stretch = survey(address);
    }
    if (stretch.pool == nullptr) return {};
    const auto location = stretch.pool->memory.locate(reinterpret_cast<const void*>(address));
    return location ? stretch.pool->slots->id_of(location->slot) : ObjectId{};
  }

 private:
  struct Stretch {
    std::uintptr_t inverse;  // of its start, which LeakSanitizer must not take for a pointer
    std::size_t bytes;
    const PoolRecord* pool;  // null for a gap
    std::uint64_t arrays;    // SlotMemory::arrays_added when this was found
  };

  static Stretch survey(std::uintptr_t address) {
    const std::uint64_t arrays = SlotMemory::arrays_added;
    const PoolRecord* owner = nullptr;
    std::uintptr_t below = 0;
    std::uintptr_t above = UINTPTR_MAX;
    pools.for_each([&](const PoolRecord& pool) {
      pool.memory.for_each_array([&](const Storage array) {
        const auto begin = reinterpret_cast<std::uintptr_t>(array.base);
        const std::uintptr_t end = begin + array.places * array.stride;
        if (begin <= address && address < end) owner = &pool;
        for (const std::uintptr_t edge : {begin, end}) {
          edge <= address ? below = std::max(below, edge) : above = std::min(above, edge);
        }
      });
    });
    return {~below, above - below, owner, arrays};
  }

  std::array<Stretch, 256> known_{};
};

}  // namespace tenure::detail
