// Which slots of a container are in use, and by which generation. It knows nothing of objects.
//
//   free -> reserved -> live -> (doomed ->) dying -> free, or retired after its last generation
//
// Each slot has a 32-bit word of state and generation. The slot that was freed last is the spare,
// and is taken first, while it is still in the cache. Other free slots have a bit set, and a stack
// lists the 64-slot groups that have one, so a refill goes in memory order. Slots that were never
// used are neither touched nor listed, so the handles that a table issues do not depend on its
// capacity.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "tenure/detail/block.hpp"
#include "tenure/detail/compiler.hpp"
#include "tenure/detail/generations.hpp"

namespace tenure::detail {

using Slot = std::uint32_t;
constexpr Slot kNoSlot = ~Slot{0};

// Every state but `live` has the word's sign bit, so no handle's generation can equal the word.
enum class SlotState : std::uint32_t {
  live = 0,
  vacant = 4U << kMostGenerationBits,    // free, with its next generation; or retired, with 0
  reserved = 5U << kMostGenerationBits,  // a handle, but no object yet
  doomed = 6U << kMostGenerationBits,    // killed by a sweep that has yet to destruct it
  dying = 7U << kMostGenerationBits,     // handle dead, object not yet destructed
};

class SlotTable {
  // Types of their own, so that the compiler knows that storing one changes nothing else. Around a
  // trivial constructor or destructor it can then leave out the states in between.
  enum Word : std::int32_t {};
  using Group = unsigned long long;  // std::uint64_t may be size_t

 public:
  // Walks the slots that have been used and are not listed as free, in order. It survives changes
  // to the table, short of growth.
  class Cursor {
   public:
    Cursor() = default;
    TENURE_INLINE Cursor(const SlotTable& table, std::size_t first, std::size_t last)
        : words_(table.words_),
          free_(table.free_),
          base_(first / 64 * 64),
          last_(last < table.used_ ? last : table.used_) {
      if (first < last_) ahead_ = taken() & ~Group{0} << first % 64;
      if (first >= last_) base_ = last_;
    }

    // Moves to the next live slot, or returns false.
    TENURE_INLINE bool next_live() {
      while (next()) {
        if (words_[slot_] >= 0) return true;
      }
      return false;
    }

    TENURE_INLINE bool next() {
      while (ahead_ == 0) {
        base_ += 64;
        if (base_ >= last_) return false;
        ahead_ = taken();
      }
      slot_ = base_ + lowest_bit(ahead_);
      ahead_ &= ahead_ - 1;
      return true;
    }

    TENURE_INLINE Slot slot() const { return static_cast<Slot>(slot_); }
    TENURE_INLINE std::uint32_t live_generation() const {
      return static_cast<std::uint32_t>(words_[slot_]);
    }

   private:
    TENURE_INLINE Group taken() const {
      const Group all = ~free_[base_ / 64];
      return last_ - base_ < 64 ? all & ((Group{1} << (last_ - base_)) - 1) : all;
    }

    const Word* words_ = nullptr;
    const Group* free_ = nullptr;
    std::size_t base_ = 0;
    std::size_t last_ = 0;
    std::size_t slot_ = 0;
    Group ahead_ = 0;
  };

  constexpr SlotTable() = default;

  // A copy with room for `capacity` slots, or with none if the allocator returns null.
  SlotTable(const SlotTable& from, std::size_t capacity, const Allocator& allocator) {
    const std::uint64_t groups = (std::uint64_t{capacity} + 63) / 64;
    block_ = Block(allocator, groups * 3 + capacity, sizeof(std::uint32_t), alignof(Group));
    if (!block_) return;
    free_ = static_cast<Group*>(block_.data());
    roomy_ = reinterpret_cast<std::uint32_t*>(free_ + groups);
    words_ = reinterpret_cast<Word*>(roomy_ + groups);
    capacity_ = capacity;
    generations_ = from.generations_;
    counts_ = from.counts_;
    roomy_count_ = from.roomy_count_;
    spare_ = from.spare_;
    used_ = from.used_;
    if (used_ == 0) return;
    std::memcpy(free_, from.free_, (used_ + 63) / 64 * sizeof *free_);
    std::memcpy(roomy_, from.roomy_, roomy_count_ * sizeof *roomy_);
    std::memcpy(words_, from.words_, used_ * sizeof *words_);
  }

  // Before the first slot is used.
  void set_generations(Generations generations) { generations_ = generations; }

  // Counts that change together are kept apart. g++ would update two with one wide load and store,
  // and such a load of narrow stores waits for every cache miss before it.
  struct Counts {
    std::size_t live = 0;
    std::size_t peak = 0;  // of live
    std::size_t reserved = 0;
    std::size_t retired = 0;
    std::size_t dying = 0;  // doomed too
  };

  TENURE_INLINE const Counts& counts() const { return counts_; }
  TENURE_INLINE const Generations& generations() const { return generations_; }
  TENURE_INLINE std::size_t capacity() const { return capacity_; }
  // One past the highest slot ever used.
  TENURE_INLINE std::size_t used() const { return used_; }
  TENURE_INLINE bool has_room() const {
    return spare_ != kNoSlot || roomy_count_ != 0 || used_ < capacity_;
  }
  TENURE_INLINE Cursor cursor() const { return {*this, 0, used_}; }

  TENURE_INLINE bool is_live(std::uint64_t index, std::uint64_t generation) const {
    return index < used_ && words_[index] == static_cast<std::int64_t>(generation);
  }

  TENURE_INLINE SlotState state(Slot slot) const {
    return SlotState{static_cast<std::uint32_t>(words_[slot]) & ~kGeneration};
  }
  // For a free slot, that of its next owner.
  TENURE_INLINE std::uint32_t generation_of(Slot slot) const {
    return static_cast<std::uint32_t>(words_[slot]) & kGeneration;
  }

  // How many owners a slot has had, the present one included.
  std::uint32_t owners(std::uint64_t index) const {
    if (index >= used_) return 0;
    const SlotState now = state(static_cast<Slot>(index));
    const bool owned = now != SlotState::vacant && now != SlotState::reserved;
    return generations_.rank(generation_of(static_cast<Slot>(index))) + (owned ? 1 : 0);
  }

  bool ever_issued(std::uint64_t index, std::uint64_t generation) const {
    return generations_.rank(generation) < owners(index);
  }

  // How many later owners of its slot have died, for a handle that was issued and is dead.
  std::uint32_t deaths_since(Slot slot, std::uint64_t generation) const {
    return owners(slot) - generations_.rank(generation) - (state(slot) == SlotState::live ? 2 : 1);
  }

  // The calls below are told the generation that the slot has, which spares them reading it.

  // Takes a free slot, for add() or reserve() to follow at once. Needs has_room().
  TENURE_INLINE Slot take() {
    if (const Slot slot = spare_; slot != kNoSlot) {
      spare_ = kNoSlot;
      return slot;
    }
    if (roomy_count_ == 0) return add_slot();
    const std::uint32_t group = roomy_[roomy_count_ - 1];
    const Group free = free_[group];
    free_[group] = free & (free - 1);
    if ((free & (free - 1)) == 0) --roomy_count_;
    return group * 64 + lowest_bit(free);
  }

  // free -> live.
  TENURE_INLINE void add(Slot slot, std::uint32_t generation) {
    if (++counts_.live > counts_.peak) counts_.peak = counts_.live;
    words_[slot] = static_cast<Word>(generation);
  }

  // free -> reserved.
  TENURE_INLINE void reserve(Slot slot, std::uint32_t generation) {
    ++counts_.reserved;
    set(slot, generation, SlotState::reserved);
  }

  // free -> reserved, for a chosen handle. False if its slot is taken or has passed that
  // generation.
  bool claim(std::uint64_t index, std::uint64_t generation) {
    const std::uint32_t rank = generations_.rank(generation);
    if (index >= capacity_ || rank == generations_.count || rank < owners(index)) return false;
    while (used_ <= index) make_spare(add_slot());
    const auto slot = static_cast<Slot>(index);
    if (state(slot) != SlotState::vacant) return false;
    make_spare(kNoSlot);
    if ((free_[slot / 64] &= ~(Group{1} << slot % 64)) == 0) {
      std::size_t at = --roomy_count_;
      while (roomy_[at] != slot / 64) --at;
      roomy_[at] = roomy_[roomy_count_];
    }
    reserve(slot, static_cast<std::uint32_t>(generation));
    return true;
  }

  // reserved -> free, as if it had not been taken.
  void cancel(Slot slot, std::uint32_t generation) {
    --counts_.reserved;
    set(slot, generation, SlotState::vacant);
    if (slot + 1 == used_ && generation == generations_.first) {
      --used_;
    } else {
      make_spare(slot);
    }
  }

  // reserved -> live.
  TENURE_INLINE void publish(Slot slot, std::uint32_t generation) {
    --counts_.reserved;
    add(slot, generation);
  }

  // live -> doomed or dying.
  TENURE_INLINE void kill(Slot slot, std::uint32_t generation, SlotState next) {
    --counts_.live;
    ++counts_.dying;
    set(slot, generation, next);
  }

  // doomed -> dying.
  void execute(Slot slot) { set(slot, generation_of(slot), SlotState::dying); }

  // dying -> free or retired.
  TENURE_INLINE void release(Slot slot, std::uint32_t generation) {
    --counts_.dying;
    const std::uint32_t next = generation == generations_.count ? 1 : generation + 1;
    if (next == generations_.first) [[unlikely]] {
      set(slot, 0, SlotState::vacant);
      ++counts_.retired;
      return;
    }
    set(slot, next, SlotState::vacant);
    make_spare(slot);
  }

 private:
  static constexpr std::uint32_t kGeneration = (1U << kMostGenerationBits) - 1;

  TENURE_INLINE void set(Slot slot, std::uint32_t generation, SlotState next) {
    words_[slot] = static_cast<Word>(generation | static_cast<std::uint32_t>(next));
  }

  TENURE_INLINE Slot add_slot() {
    const auto slot = static_cast<Slot>(used_++);
    if (slot % 64 == 0) free_[slot / 64] = 0;
    set(slot, generations_.first, SlotState::vacant);
    return slot;
  }

  // The spare that there was goes into the bitmap.
  TENURE_INLINE void make_spare(Slot slot) {
    const Slot listed = spare_;
    spare_ = slot;
    if (listed == kNoSlot) return;
    const Group free = free_[listed / 64];
    if (free == 0) roomy_[roomy_count_++] = listed / 64;
    free_[listed / 64] = free | Group{1} << listed % 64;
  }

  Word* words_ = nullptr;
  std::size_t used_ = 0;
  Slot spare_ = kNoSlot;
  Group* free_ = nullptr;
  std::uint32_t* roomy_ = nullptr;
  std::size_t roomy_count_ = 0;
  std::size_t capacity_ = 0;
  Generations generations_;
  Counts counts_;
  Block block_;
};

}  // namespace tenure::detail
