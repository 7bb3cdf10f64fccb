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
  // vacate() will follow.
  void prefetch(Slot slot) const {
    __builtin_prefetch(at(slot), 1);
    __builtin_prefetch(at(slot) + storage_.size - 1, 1);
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
  using Pair [[gnu::vector_size(16), gnu::aligned(8), gnu::may_alias]] = std::uint64_t;
  static constexpr Pair kPattern = {0xdddddddddddddddd, 0xdddddddddddddddd};

  struct Exposure {
    SpinLock lock;
    bool addressable;
    bool handed_out;
    SiteId site;
    std::uint32_t holders;
  };

  char* at(std::size_t slot) const { return storage_.base + slot * storage_.stride; }
  std::size_t words() const { return (storage_.size + 7) / 8; }

  // Sixteen bytes at a time, for which a slot's redzone always leaves room.
  void fill(Slot slot) {
    char* next = at(slot);
    const char* end = next + storage_.size;
    do {
      *reinterpret_cast<volatile Pair*>(next) = kPattern;  // or it becomes a call of memset
    } while ((next += sizeof(Pair)) < end);
  }
  TENURE_UNSANITIZED bool is_filled(Slot slot) const {
    const char* next = at(slot);
    const char* end = next + storage_.size;
    Pair changed = {};
    do {
      changed |= *reinterpret_cast<const Pair*>(next) ^ kPattern;
    } while ((next += sizeof(Pair)) < end);
    return (changed[0] | changed[1]) == 0;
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
