// Which slots of a container are in use, and by which generation. It knows nothing of objects.
//
//   free -> (reserved ->) building -> live -> (doomed ->) dying -> free, or at last retired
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
  // With its next generation: free if it is listed as such, or else building. Retired, with 0.
  vacant = 4U << kMostGenerationBits,
  reserved = 5U << kMostGenerationBits,  // a handle, but no object yet
  doomed = 6U << kMostGenerationBits,    // killed by a sweep that has yet to destruct it
  dying = 7U << kMostGenerationBits,     // handle dead, object not yet destructed
};

class SlotTable {
  using Group = unsigned long long;  // not std::uint64_t, which may be size_t: see Word
  static constexpr std::uint32_t kGeneration = (1U << kMostGenerationBits) - 1;

 public:
  // A type of its own, so that the compiler knows that storing one changes nothing else. Around a
  // trivial constructor or destructor it can then leave out the states in between.
  enum Word : std::int32_t {};

  TENURE_INLINE static constexpr Word word(std::uint32_t generation, SlotState state) {
    return static_cast<Word>(generation | static_cast<std::uint32_t>(state));
  }
  TENURE_INLINE static constexpr SlotState state_in(Word word) {
    return SlotState{static_cast<std::uint32_t>(word) & ~kGeneration};
  }
  TENURE_INLINE static constexpr std::uint32_t generation_in(Word word) {
    return static_cast<std::uint32_t>(word) & kGeneration;
  }

  // Walks the slots that have been used and are not listed as free, in order. It survives changes
  // to the table; after growth it needs follow().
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

    TENURE_INLINE void follow(const SlotTable& table) {
      words_ = table.words_;
      free_ = table.free_;
    }

    // Moves to the next live slot, or returns false.
    TENURE_INLINE bool next_live() {
      while (next()) {
        if (words_[slot_] >= 0) [[likely]] {
          return true;
        }
      }
      return false;
    }

    TENURE_INLINE bool next() {
      while (ahead_ == 0) [[unlikely]] {
          base_ += 64;
          if (base_ >= last_) return false;
          ahead_ = taken();
        }
      slot_ = base_ + lowest_bit(ahead_);
      TENURE_ASSUME(slot_ < kNoSlot);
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
    const std::size_t known = from.known();
    const std::uint64_t slots = capacity > known ? capacity : known;
    const std::uint64_t groups = (slots + 63) / 64;
    if (slots != 0) {
      block_ = Block(allocator, groups * 3 + slots, sizeof(std::uint32_t), alignof(Group));
      if (!block_) return;
      free_ = static_cast<Group*>(block_.data());
      below_ = reinterpret_cast<std::uint32_t*>(free_ + groups);
      words_ = reinterpret_cast<Word*>(below_ + groups);
    }
    capacity_ = capacity;
    generations_ = from.generations_;
    counts_ = from.counts_;
    top_ = from.top_;
    spare_ = from.spare_;
    used_ = from.used_;
    used_once_ = from.used_once_;
    if (known == 0) return;
    std::memcpy(free_, from.free_, (known + 63) / 64 * sizeof *free_);
    std::memcpy(below_, from.below_, (known + 63) / 64 * sizeof *below_);
    std::memcpy(words_, from.words_, known * sizeof *words_);
  }

  // Whether that constructor succeeded, given a table whose generations were set.
  explicit operator bool() const { return generations_.count != 0; }

  // Before the first slot is used.
  void set_generations(Generations generations) { generations_ = generations; }

  // Counts that change together are kept apart. g++ would update two with one wide load and store,
  // and such a load of narrow stores waits for every cache miss before it.
  struct Counts {
    std::size_t live = 0;
    std::size_t peak = 0;      // of live
    std::size_t promised = 0;  // reserved or building
    std::size_t retired = 0;
    std::size_t dying = 0;  // doomed too
    std::size_t reserved = 0;
  };

  TENURE_INLINE const Counts& counts() const { return counts_; }
  // What counts towards a pool's max_size.
  TENURE_INLINE std::size_t claimed() const { return counts_.live + counts_.promised; }
  TENURE_INLINE const Generations& generations() const { return generations_; }
  TENURE_INLINE std::size_t capacity() const { return capacity_; }
  // One past the highest slot used since the last trim().
  TENURE_INLINE std::size_t used() const { return used_; }
  // One past the highest slot ever used.
  std::size_t known() const { return used_ > used_once_ ? used_ : used_once_; }
  TENURE_INLINE bool has_room() const {
    return spare_ != kNoSlot || top_ != kBottom || used_ < capacity_;
  }
  TENURE_INLINE Cursor cursor() const { return {*this, 0, used_}; }

  TENURE_INLINE bool is_live(std::uint64_t index, std::uint64_t generation) const {
    return index < used_ && words_[index] == static_cast<std::int64_t>(generation);
  }
  bool is_reserved(std::uint64_t index, std::uint64_t generation) const {
    return is(index, generation, SlotState::reserved);
  }
  // The slots that threads have set aside look the same, but were never promised.
  bool is_building(std::uint64_t index, std::uint64_t generation) const {
    return counts_.promised != 0 && generation != 0 && is(index, generation, SlotState::vacant) &&
           !is_free(static_cast<Slot>(index));
  }

  TENURE_INLINE SlotState state(Slot slot) const { return state_in(words_[slot]); }
  // For a free slot, that of its next owner.
  TENURE_INLINE std::uint32_t generation_of(Slot slot) const { return generation_in(words_[slot]); }
  bool has_object(Slot slot) const {
    return slot < used_ && state(slot) != SlotState::vacant && state(slot) != SlotState::reserved;
  }

  // How many owners a slot has had, the present one included.
  std::uint32_t owners(std::uint64_t index) const {
    if (index >= known()) return 0;
    const auto slot = static_cast<Slot>(index);
    return generations_.rank(generation_of(slot)) + (state(slot) != SlotState::vacant ? 1 : 0);
  }

  bool ever_issued(std::uint64_t index, std::uint64_t generation) const {
    return generations_.rank(generation) < owners(index);
  }

  // How many later owners of its slot have died, for a handle that was issued and is dead.
  std::uint32_t deaths_since(Slot slot, std::uint64_t generation) const {
    const bool owned = state(slot) == SlotState::live || state(slot) == SlotState::reserved;
    return owners(slot) - generations_.rank(generation) - (owned ? 2 : 1);
  }

  // Whether a handle is one that its slot, if free, could still issue.
  bool may_claim(std::uint64_t index, std::uint64_t generation) const {
    const std::uint32_t rank = generations_.rank(generation);
    return rank != generations_.count && rank >= owners(index) &&
           (index >= used_ || is_free(static_cast<Slot>(index)));
  }

  // The calls below are told the generation that the slot has, which spares them reading it.

  // Takes a free slot, for add() or promise() to follow at once. Needs has_room().
  TENURE_INLINE Slot take() {
    if (const Slot slot = spare_; slot != kNoSlot) {
      spare_ = kNoSlot;
      return slot;
    }
    if (top_ == kBottom) return add_slot();
    const std::uint32_t group = top_;
    const Group free = free_[group];
    free_[group] = free & (free - 1);
    if ((free & (free - 1)) == 0) unlist_full_groups();
    return group * 64 + lowest_bit(free);
  }

  // The same for a chosen handle, within capacity(). Needs may_claim(). Returns the generation
  // that the slot would have issued.
  std::uint32_t claim(Slot slot, std::uint32_t generation) {
    while (used_ <= slot) make_spare(add_slot());
    make_spare(kNoSlot);
    free_[slot / 64] &= ~(Group{1} << slot % 64);
    if (free_[top_] == 0) unlist_full_groups();
    const std::uint32_t passed_over = generation_of(slot);
    words_[slot] = word(generation, SlotState::vacant);
    return passed_over;
  }

  // Undoes take(). The spare that there was goes into the bitmap.
  TENURE_INLINE void make_spare(Slot slot) {
    const Slot listed = spare_;
    spare_ = slot;
    if (listed == kNoSlot) return;
    const Group free = free_[listed / 64];
    if (free == 0 && below_[listed / 64] == kUnlisted) list(listed / 64);
    free_[listed / 64] = free | Group{1} << listed % 64;
  }

  // taken -> live.
  TENURE_INLINE void add(Slot slot, std::uint32_t generation) {
    if (++counts_.live > counts_.peak) counts_.peak = counts_.live;
    words_[slot] = static_cast<Word>(generation);
  }

  // taken -> building.
  TENURE_INLINE void promise() { ++counts_.promised; }

  // building -> live.
  TENURE_INLINE void publish(Slot slot, std::uint32_t generation) {
    --counts_.promised;
    add(slot, generation);
  }

  // building -> free, as if it had not been taken.
  void cancel(Slot slot, std::uint32_t generation) {
    --counts_.promised;
    words_[slot] = word(generation, SlotState::vacant);
    const bool leaves_listed_group = slot % 64 == 0 && below_[slot / 64] != kUnlisted;
    if (slot + 1 == used_ && generation == generations_.first && !leaves_listed_group) {
      --used_;
    } else {
      make_spare(slot);
    }
  }

  // building -> reserved.
  void reserve(Slot slot, std::uint32_t generation) {
    ++counts_.reserved;
    words_[slot] = word(generation, SlotState::reserved);
  }

  // reserved -> building.
  void resume(Slot slot, std::uint32_t generation) {
    --counts_.reserved;
    words_[slot] = word(generation, SlotState::vacant);
  }

  // reserved -> free or retired.
  void revoke(Slot slot, std::uint32_t generation) {
    --counts_.reserved;
    --counts_.promised;
    ++counts_.dying;
    release(slot, generation);
  }

  // live -> doomed or dying.
  TENURE_INLINE void kill(Slot slot, std::uint32_t generation, SlotState next) {
    --counts_.live;
    ++counts_.dying;
    words_[slot] = word(generation, next);
  }

  // doomed -> dying.
  void execute(Slot slot) { words_[slot] = word(generation_of(slot), SlotState::dying); }

  // dying -> free or retired. `Access` is how the word is stored.
  template <class Access = Word&>
  TENURE_INLINE void release(Slot slot, std::uint32_t generation) {
    --counts_.dying;
    vacate<Access>(slot, generation);
  }

  // live -> free or retired.
  TENURE_INLINE void remove(Slot slot, std::uint32_t generation) {
    --counts_.live;
    vacate<Word&>(slot, generation);
  }

  // Sets aside the vacant slots at the end, which keep their generations, and has the other free
  // ones taken from the lowest up. Returns how many slots are left. Nothing may be building.
  std::size_t trim() {
    used_once_ = known();
    while (used_ != 0 && state(static_cast<Slot>(used_ - 1)) == SlotState::vacant) --used_;
    const std::size_t left = used_;
    unlist_all();
    for (auto slot = static_cast<Slot>(left); slot-- != 0;) {
      if (state(slot) == SlotState::vacant && generation_of(slot) != 0) make_spare(slot);
    }
    pass_retired();
    return left;
  }

  // For a container whose threads change words by themselves, and own up later.
  TENURE_INLINE Word& word_of(std::uint64_t index) const { return words_[index]; }
  void account_for(std::size_t added, std::size_t killed) {
    counts_.live += added;
    counts_.live -= killed;
    counts_.dying += killed;
    if (counts_.live > counts_.peak) counts_.peak = counts_.live;
  }

 private:
  friend class SavedSlots;

  static constexpr std::uint32_t kBottom = ~std::uint32_t{0};
  static constexpr std::uint32_t kUnlisted = kBottom - 1;

  bool is(std::uint64_t index, std::uint64_t generation, SlotState wanted) const {
    const auto slot = static_cast<Slot>(index);
    return index < used_ && state(slot) == wanted && generation_of(slot) == generation;
  }
  bool is_free(Slot slot) const {
    return slot == spare_ || (free_[slot / 64] >> slot % 64 & 1) != 0;
  }

  template <class Access>
  TENURE_INLINE void vacate(Slot slot, std::uint32_t generation) {
    std::uint32_t next = generation + 1;
    if (generation == generations_.count || next == generations_.first) [[unlikely]] {
      if (generation == generations_.count) next = 1;
      if (next == generations_.first) {
        static_cast<Access>(words_[slot]) = word(0, SlotState::vacant);
        ++counts_.retired;
        return;
      }
    }
    static_cast<Access>(words_[slot]) = word(next, SlotState::vacant);
    make_spare(slot);
  }

  TENURE_INLINE Slot add_slot() {
    const auto slot = static_cast<Slot>(used_++);
    if (slot < used_once_) [[unlikely]] {
      pass_retired();
      return slot;
    }
    if (slot % 64 == 0) {
      free_[slot / 64] = 0;
      below_[slot / 64] = kUnlisted;
    }
    words_[slot] = word(generations_.first, SlotState::vacant);
    return slot;
  }

  void pass_retired() {
    while (used_ < used_once_ && generation_of(static_cast<Slot>(used_)) == 0) ++used_;
  }

  TENURE_INLINE void list(std::uint32_t group) {
    below_[group] = top_;
    top_ = group;
  }

  // A group that claim() has filled stays in the stack until it comes to the top.
  TENURE_INLINE void unlist_full_groups() {
    do {
      const std::uint32_t full = top_;
      top_ = below_[full];
      below_[full] = kUnlisted;
    } while (top_ != kBottom && free_[top_] == 0);
  }

  void unlist_all() {
    spare_ = kNoSlot;
    top_ = kBottom;
    for (std::size_t group = 0; group * 64 < known(); ++group) {
      free_[group] = 0;
      below_[group] = kUnlisted;
    }
  }

  Word* words_ = nullptr;
  std::size_t used_ = 0;
  Slot spare_ = kNoSlot;
  Group* free_ = nullptr;
  std::uint32_t* below_ = nullptr;  // for each group, the next in the stack
  std::uint32_t top_ = kBottom;
  std::size_t capacity_ = 0;
  std::size_t used_once_ = 0;  // known() at the last trim()
  Generations generations_;
  Counts counts_;
  Block block_;
};

}  // namespace tenure::detail
