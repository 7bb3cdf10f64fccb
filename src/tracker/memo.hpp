#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "tenure/detail/compiler.hpp"
#include "tracker/sync.hpp"

namespace tenure::detail {

// One thread's memory of results, by a 64-bit hash of what they came from. Most are found with one
// comparison, in a table that has a single place for each hash.
template <class Value, std::size_t Places>
class Memo {
 public:
  // `Compute(args...)` runs if the hash is new. Passing its arguments apart keeps them in
  // registers.
  template <auto Compute, class... Args>
  TENURE_INLINE Value get(std::uint64_t hash, const Args&... args) {
    const Entry& entry = place(hash);
    if (entry.hash == hash) [[likely]] {
      return entry.value;
    }
    return recall<Compute>(hash, args...);
  }

 private:
  static constexpr std::size_t kMostKnown = 1 << 16;

  struct Entry {
    std::uint64_t hash;
    Value value;
  };

  Entry& place(std::uint64_t hash) {
    return recent_[hash * 0x9e3779b97f4a7c15 >> (64 - std::countr_zero(Places))];
  }

  template <auto Compute, class... Args>
  TENURE_OUTLINE Value recall(std::uint64_t hash, Args... args) {
    auto known = all_.find(hash);
    if (known == all_.end()) {
      // A tracked operator new ignores calls under the lock, and so cannot come back in here.
      const TrackerLock lock;
      const Value value = Compute(args...);
      if (all_.size() >= kMostKnown) all_.clear();
      known = all_.emplace(hash, value).first;
    }
    place(hash) = {hash, known->second};
    return known->second;
  }

  std::array<Entry, Places> recent_{};
  absl::flat_hash_map<std::uint64_t, Value> all_;
};

}  // namespace tenure::detail
