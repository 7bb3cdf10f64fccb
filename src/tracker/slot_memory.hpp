// Guards a pool's storage, whatever its layout. Dead places are filled with a pattern. Under
// AddressSanitizer a place is also poisoned, unless something holds it open.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "tracker/guarded_array.hpp"
#include "tracker/records.hpp"

namespace tenure::detail {

class SlotMemory {
 public:
  bool poisons() const { return poisons_; }
  bool is_packed() const { return packed_; }
  Place place_of(Slot slot) const { return places_ != nullptr ? places_[slot] : slot; }
  // Whether an object has been built in this place, or begun. It stays so after forget().
  bool was_used(Place place) const { return place < used_; }

  // For storage that never moves: one more array, or none from this place on.
  void attach(const Storage& array, const PoolCore& core);
  void detach(std::size_t first);

  // For storage that moves. unguard() makes all of it addressable, and keeps it so until guard().
  void unguard();
  void replace(std::span<const Storage> arrays, const Packing& packing, const PoolCore& core);
  void guard(const PoolCore& core);

  // The storage is about to be given back.
  void forget();
  // In a child of fork().
  void unlock_all();

  // For leases, and only if it poisons(). `site` is remembered as the place's last lease.
  void open(Place place, SiteId site);
  void close(Place place);
  void hand_out(Place place, SiteId site);

  // The rest are for the thread that is changing the pool.

  // Opens the place of an object that is to be destructed or moved from.
  void begin_work(Place place) {
    if (poisons_) begin_work_at(place);
  }
  // Closes a slot's place after its constructor.
  void end_work(Slot slot) {
    if (poisons_) end_work_at(place_of(slot));
  }
  // Opens a slot's place for a constructor. False if it was written to while it was dead.
  bool occupy(Slot slot) {
    if (slot > used_ || only_.base == nullptr) [[unlikely]] {
      return occupy_any(slot);
    }
    if (slot < used_) return GuardedArray::is_filled_padded(at(slot), only_.size);
    ++used_;
    return true;
  }
  // vacate() will follow.
  void prefetch(Slot slot) const {
    if (only_.base == nullptr) return prefetch_any(slot);
    __builtin_prefetch(at(slot), 1);
    __builtin_prefetch(at(slot) + only_.size - 1, 1);
  }
  // Closes the place of a slot whose object is gone.
  void vacate(Slot slot) {
    only_.base != nullptr ? GuardedArray::fill_padded(at(slot), only_.size)
                          : vacate_place(place_of(slot));
  }
  void vacate_place(Place place);

  struct Location {
    Slot slot;  // kNoSlot in a packed pool, unless an object is there now
    Place place;
    std::size_t offset;
    std::size_t object_size;
    bool moved_away;  // in an array that the pool has given back
    bool was_larger;  // than the one that it has now
  };
  // In the present arrays. It takes no lock, and may miss one that is being replaced.
  std::optional<Location> locate(const void* address) const;
  // Under AddressSanitizer, with the tracker's lock.
  std::optional<Location> locate_in_former_arrays(const void* address) const;
  template <class Visit>
  void for_each_array(Visit visit) const {
    for (std::size_t i = array_count_; i-- != 0;) visit(arrays_[i].storage());
  }
  static inline std::atomic<std::uint64_t> arrays_added = 0;  // by all pools
  SiteId last_lease(Place place) const;

 private:
  // Of one place, or of the few that share bytes of AddressSanitizer's shadow in a packed array.
  struct Exposure {
    SpinLock lock;
    bool addressable : 1;
    bool vacant : 1;  // and so it stays poisoned, whoever holds it
    bool handed_out : 1;
    bool mirrored : 1;
    SiteId site;
    Relaxed<std::uint32_t> holders;
  };

  char* at(Slot slot) const { return only_.base + slot * only_.stride; }
  Place grain() const { return Place{1} << grain_log_; }  // places to an Exposure
  Exposure& exposure_of(Place place) const { return exposure_[place >> grain_log_]; }
  bool is_occupied(Place place, const PoolCore& core) const {
    return packed_ ? place < occupied_ : core.slots.has_object(place);
  }
  template <class Visit>
  void for_arrays_of(Place place, Visit visit) const;

  TENURE_OUTLINE void use_up_to(Place place);
  bool occupy_any(Slot slot);
  void prefetch_any(Slot slot) const;
  void begin_work_at(Place place);
  void end_work_at(Place place);
  static std::unique_lock<SpinLock> lock_for_work(Exposure& exposure, std::uint32_t own_holders);
  // These need the Exposure to themselves.
  void add_holder(Exposure& exposure, Place place) const;
  void remove_holder(Exposure& exposure, Place place) const;
  void hide(Exposure& exposure, Place place, bool lives_on) const;
  void add_array(const Storage& storage, const PoolCore& core);
  void drop_last_array();

  Storage only_;  // the array, if it is the only one, is not packed and is not poisoned
  std::size_t used_ = 0;
  bool poisons_ = false;
  bool unguarded_ = false;
  bool packed_ = false;
  int grain_log_ = 0;
  Relaxed<std::size_t> array_count_;
  StableArray<GuardedArray> arrays_;
  StableArray<Exposure> exposure_;

  // If packed: the container's own places by slot, and a copy of the reverse that is always there.
  const Place* places_ = nullptr;
  StableArray<Relaxed<Slot>> owners_;
  std::size_t occupied_ = 0;  // places, as of the last move

  // What has been given back, the oldest first. The addresses are inverted, lest LeakSanitizer take
  // them for pointers to whatever is there now.
  std::vector<Storage> former_;
};

}  // namespace tenure::detail
