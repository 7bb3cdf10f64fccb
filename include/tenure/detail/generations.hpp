// The cycle of generations that each slot of a pool goes round, once.
#pragma once

#include <cstdint>

#include "tenure/detail/compiler.hpp"
#include "tenure/detail/text.hpp"
#include "tenure/handle.hpp"
#include "tenure/pool_options.hpp"

namespace tenure::detail {

// The rest of a slot's 32-bit word holds its state.
constexpr unsigned kMostGenerationBits = 29;

// Generations run from 1 to `count`, starting at `first`. Zero is left out for the null handle.
struct Generations {
  std::uint32_t first = 1;
  std::uint32_t count = 0;  // until they have been chosen

  // How many generations come before this one: `count`, if it is none of the cycle's.
  TENURE_INLINE std::uint32_t rank(std::uint64_t generation) const {
    if (generation == 0 || generation > count) return count;
    return rank_of_valid(static_cast<std::uint32_t>(generation));
  }
  TENURE_INLINE std::uint32_t rank_of_valid(std::uint32_t generation) const {
    return generation - first + (generation < first ? count : 0);
  }
};

constexpr std::uint32_t count_generations(unsigned bits) {
  return (1U << (bits < kMostGenerationBits ? bits : kMostGenerationBits)) - 1;
}

// Where the last unseeded pool started, as a fraction of the cycle.
TENURE_ONE_COPY std::uint64_t last_start = 0;  // NOLINT(misc-definitions-in-headers)

// Uses neither addresses nor time, so that a program's handles are the same in every run and mode.
inline Generations choose_generations(unsigned bits, Text name, Seed seed) {
  std::uint64_t start = scramble(seed.value) + (seed.given ? 1 : 2);
  for (std::size_t i = 0; i < name.size; ++i) {
    start = scramble(start + static_cast<unsigned char>(name.data[i]));
  }
  if (!seed.given) {
    // Steps of the golden ratio keep any run of pools about as far apart as they can be. The first
    // pool's name separates the sequences of libraries that end up with a counter each.
    std::uint64_t last = 0;
    while (!compare_exchange(last_start, last, start)) start = last + 0x9e3779b97f4a7c15;
  }
  const std::uint32_t count = count_generations(bits);
  return {1 + static_cast<std::uint32_t>((start >> 32) * count >> 32), count};
}

}  // namespace tenure::detail
