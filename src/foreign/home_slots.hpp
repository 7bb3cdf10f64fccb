// Chooses each id's slot near a place that follows from the id alone. Its record can then be
// fetched while the id is still being looked up, and the two cache misses cost the time of one.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "tenure/handle.hpp"
#include "tracker/records.hpp"

namespace tenure::detail {

class HomeSlots {
 public:
  // Any thread may ask. It is only a guess: the place may have been taken, or have moved since.
  Slot home(std::uint64_t hash) const { return static_cast<Slot>(hash) & mask_; }

  Slot take(std::uint64_t hash, SlotRecords& slots) {
    if (count_++ == taken_.size() * 56) grow(slots);
    for (;; hash = scramble(hash + 1)) {
      const Slot first = home(hash);
      const std::uint64_t vacant = ~taken_[first / 64] >> first % 64;
      if (vacant == 0) continue;
      const Slot slot = first + static_cast<Slot>(std::countr_zero(vacant));
      taken_[slot / 64] |= std::uint64_t{1} << slot % 64;
      return slot;
    }
  }

  void give_back(Slot slot) {
    taken_[slot / 64] &= ~(std::uint64_t{1} << slot % 64);
    --count_;
  }

 private:
  TENURE_COLD void grow(SlotRecords& slots) {
    taken_.resize(taken_.empty() ? 1 : 2 * taken_.size());
    const std::size_t size = 64 * taken_.size();
    for (std::size_t chunk = 1; chunk < size; chunk *= 2) slots.objects.ensure(chunk);
    if (size > slots.size) slots.size = size;
    mask_ = static_cast<Slot>(size - 1);
  }

  std::vector<std::uint64_t> taken_;
  std::size_t count_ = 0;
  Relaxed<Slot> mask_;
};

}  // namespace tenure::detail
