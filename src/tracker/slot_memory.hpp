// Guards a pool's storage. Dead slots are filled with a pattern. Under AddressSanitizer a slot is
// also poisoned, unless something holds it open.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "tenure/detail/pool_core.hpp"
#include "tracker/records.hpp"

namespace tenure::detail {

class SlotMemory {
 public:
  bool poisons() const { return poisons_; }
  const Storage& storage() const { return storage_; }
  // Whether an object has been built in this slot, or begun. It stays so after forget().
  bool was_used(Slot slot) const { return slot < used_; }

  // Makes all of the storage addressable, and keeps it so until settle().
  void unguard();
  // The objects are now in `storage`, which may be where they were.
  void settle(const Storage& storage, const PoolCore& core);
  // The storage is about to be given back.
  void forget();

  // These three need poisons(). `site` is remembered as the slot's last lease, unless it is 0.
  void open(Slot slot, SiteId site);
  void close(Slot slot);
  void hand_out(Slot slot, SiteId site);

  // Opens a slot for a constructor. False if the slot was written to while it was dead.
  bool occupy(Slot slot) {
    if (poisons_) [[unlikely]] {
      prepare(slot);
    }
    if (was_used(slot)) return is_filled(slot);
    used_ = std::size_t{slot} + 1;
    return true;
  }
  // Closes a slot whose object is gone.
  void vacate(Slot slot) { poisons_ ? vacate_poisoned(slot) : fill(slot); }

  struct Location {
    Slot slot;
    std::size_t offset;
    std::size_t object_size;
    bool moved_away;  // in an array that the pool has given back
  };
  std::optional<Location> locate(const void* address) const;
  SiteId last_lease(Slot slot) const;

 private:
  static constexpr std::uint64_t kPattern = 0xdddddddddddddddd;

  struct Exposure {
    SpinLock lock;
    bool addressable;
    bool handed_out;
    SiteId site;
    std::uint32_t holders;
  };

  char* at(std::size_t slot) const { return storage_.base + slot * storage_.stride; }
  std::size_t words() const { return (storage_.size + 7) / 8; }

  void fill(Slot slot) {
    std::fill_n(reinterpret_cast<std::uint64_t*>(at(slot)), words(), kPattern);
  }
  TENURE_UNSANITIZED bool is_filled(Slot slot) const {
    const auto* word = reinterpret_cast<const std::uint64_t*>(at(slot));
    std::uint64_t changed = 0;
    for (std::size_t i = 0, count = words(); i < count; ++i) changed |= word[i] ^ kPattern;
    return changed == 0;
  }

  void prepare(Slot slot);
  void poison_ahead(std::size_t slots);
  void vacate_poisoned(Slot slot);
  void mirror(std::size_t slot);
  void drop_storage();

  Storage storage_;
  std::size_t used_ = 0;
  bool poisons_ = false;
  bool unguarded_ = false;
  bool is_leak_root_ = false;
  std::size_t poisoned_ = 0;  // slots; the rest of a roomy pool is left untouched
  // LeakSanitizer does not look inside poisoned memory, so it is shown a copy of each object.
  char* mirror_ = nullptr;
  StableArray<Exposure> exposure_;
  // What has been given back, the oldest first. The addresses are inverted, lest LeakSanitizer take
  // them for pointers to whatever is there now.
  std::vector<Storage> former_;
};

}  // namespace tenure::detail
