// A slot table as a save has it: all that decides which handles are live, and which come next.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "tenure/archive.hpp"
#include "tenure/detail/slot_table.hpp"

namespace tenure::detail {

class SavedSlots {
 public:
  static void write(const SlotTable& table, SaveWriter& out) {
    const auto narrow = [](std::size_t count) { return static_cast<std::uint32_t>(count); };
    out.write(table.generations_.first, narrow(table.known()), narrow(table.used_),
              narrow(table.counts_.peak), table.spare_);
    for (std::size_t slot = 0; slot < table.known(); ++slot) out.write(table.words_[slot]);
    for (std::uint32_t group = table.top_; group != SlotTable::kBottom;
         group = table.below_[group]) {
      out.write(group);
    }
    out.write(SlotTable::kBottom);
  }

  // It has `in` fail on a table that no pool with so many generations could have had.
  SavedSlots(SaveReader& in, std::uint32_t generations) {
    generations_ = {in.read<std::uint32_t>(), generations};
    const auto known = in.read<std::uint32_t>();
    used_ = in.read<std::uint32_t>();
    peak_ = in.read<std::uint32_t>();
    spare_ = in.read<Slot>();
    if (known > in.remaining() / 4) in.fail();
    while (words_.size() < known && !in.failed()) words_.push_back(in.read<SlotTable::Word>());
    for (std::uint32_t group = 0;
         (group = in.read<std::uint32_t>()) != SlotTable::kBottom && !in.failed();) {
      stack_.push_back(group);
    }
    if (in.failed() || !has_sound_words() || !has_sound_stack()) in.fail();
  }

  const Generations& generations() const { return generations_; }
  std::size_t known() const { return words_.size(); }
  SlotState state(Slot slot) const { return SlotTable::state_in(words_[slot]); }
  std::uint32_t generation_of(Slot slot) const { return SlotTable::generation_in(words_[slot]); }
  std::size_t count(SlotState wanted) const {
    return static_cast<std::size_t>(std::ranges::count(words_, wanted, SlotTable::state_in));
  }

  // Into a table that is new and large enough. Slots that are not vacant become reserved.
  void restore(SlotTable& table) const {
    table.used_ = used_;
    table.used_once_ = known();
    table.unlist_all();
    table.spare_ = spare_;
    for (Slot slot = 0; slot < known(); ++slot) {
      table.words_[slot] = words_[slot];
      if (is_listed(slot)) table.free_[slot / 64] |= 1ULL << slot % 64;
      if (generation_of(slot) == 0) ++table.counts_.retired;
      if (state(slot) == SlotState::vacant) continue;
      table.promise();
      table.reserve(slot, generation_of(slot));
    }
    for (std::size_t i = stack_.size(); i-- != 0;) table.list(stack_[i]);
  }
  // Once the objects are there, as those that wait were live for a moment.
  void restore_peak(SlotTable& table) const {
    table.counts_.peak = larger(peak_, table.counts_.live);
  }

 private:
  bool is_free(Slot slot) const {
    return slot < used_ && state(slot) == SlotState::vacant && generation_of(slot) != 0;
  }
  bool is_listed(Slot slot) const { return is_free(slot) && slot != spare_; }

  bool has_sound_words() const {
    if (generations_.rank(generations_.first) != 0 || used_ > known()) return false;
    if ((spare_ != kNoSlot && !is_free(spare_)) || (used_ < known() && generation_of(used_) == 0)) {
      return false;
    }
    for (Slot slot = 0; slot < known(); ++slot) {
      const SlotState now = state(slot);
      const bool owned =
          now == SlotState::live || now == SlotState::reserved || now == SlotState::dying;
      if (generation_of(slot) > generations_.count) return false;
      if (owned ? slot >= used_ || generation_of(slot) == 0 : now != SlotState::vacant)
        return false;
    }
    return true;
  }

  // Each group that has a listed slot is in it once, and the top one has such a slot.
  bool has_sound_stack() const {
    std::vector<bool> stacked((std::size_t{used_} + 63) / 64);
    for (const std::uint32_t group : stack_) {
      if (group >= stacked.size() || stacked[group]) return false;
      stacked[group] = true;
    }
    bool top_has_room = stack_.empty();
    for (Slot slot = 0; slot < used_; ++slot) {
      if (!is_listed(slot)) continue;
      if (!stacked[slot / 64]) return false;
      top_has_room = top_has_room || slot / 64 == stack_[0];
    }
    return top_has_room;
  }

  Generations generations_;
  std::uint32_t used_ = 0;
  std::uint32_t peak_ = 0;
  Slot spare_ = kNoSlot;
  std::vector<SlotTable::Word> words_;
  std::vector<std::uint32_t> stack_;  // the top first
};

}  // namespace tenure::detail
