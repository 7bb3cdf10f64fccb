#include "tracker/slot_memory.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "platform/sanitizers.hpp"

namespace tenure::detail {
namespace {

constexpr std::size_t kFormerArraysKept = 64;

Storage inverted(Storage storage) {
  storage.base = reinterpret_cast<char*>(~reinterpret_cast<std::uintptr_t>(storage.base));
  return storage;
}

std::optional<SlotMemory::Location> find(const void* address, const Storage storage) {
  const std::size_t offset =
      reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(storage.base);
  if (offset >= storage.places * storage.stride) return std::nullopt;
  const auto place = static_cast<Place>(storage.first + offset / storage.stride);
  return SlotMemory::Location{place, place, offset % storage.stride, storage.size, false, false};
}

}  // namespace

// Each column has a part of the place. Of chunks, one has it: most likely the last.
template <class Visit>
void SlotMemory::for_arrays_of(Place place, Visit visit) const {
  for (std::size_t i = array_count_; i-- != 0;) {
    if (!arrays_[i].has(place)) continue;
    visit(arrays_[i]);
    if (!packed_) return;
  }
}

void SlotMemory::add_array(const Storage& storage, const PoolCore& core) {
  const std::size_t count = array_count_;
  if (count == 0) poisons_ = sanitizers::has_address_sanitizer();
  arrays_.ensure(count).attach(storage, core.options.allocator.allocate != nullptr, poisons_);
  std::atomic_thread_fence(std::memory_order_release);
  array_count_ = count + 1;
  ++arrays_added;
  only_ = count == 0 && !packed_ && !poisons_ ? storage : Storage{};
}

void SlotMemory::drop_last_array() {
  array_count_ = array_count_ - 1;
  only_ = {};
  GuardedArray& array = arrays_[array_count_];
  if (poisons_) {
    const TrackerLock lock;
    if (former_.size() == kFormerArraysKept) former_.erase(former_.begin());
    former_.push_back(inverted(array.storage()));
  }
  array.detach();
}

void SlotMemory::attach(const Storage& array, const PoolCore& core) {
  if (array_count_ == 0) replace({}, {}, core);
  add_array(array, core);
}

void SlotMemory::detach(std::size_t first) {
  while (array_count_ != 0 && arrays_[array_count_ - 1].storage().first >= first) drop_last_array();
  used_ = std::min(used_, first);
}

void SlotMemory::unguard() {
  unguarded_ = true;
  for (std::size_t i = 0; i < array_count_; ++i) arrays_[i].unpoison_all();
}

void SlotMemory::replace(std::span<const Storage> arrays, const Packing& packing,
                         const PoolCore& core) {
  if (array_count_ == 0) {  // what is left may be an earlier pool's
    const TrackerLock lock;
    former_.clear();
    used_ = 0;
  }
  packed_ = packing.owners != nullptr;
  places_ = packing.places;
  occupied_ = packing.size;
  used_ = packed_ ? packing.size : std::min(used_, arrays.empty() ? 0 : arrays[0].places);
  for (Place place = 0; place < used_; ++place) {
    if (packed_) {
      owners_.ensure(place) = packing.owners[place].slot;
    } else if (!core.slots.has_object(place)) {
      // Dead slots come along as they are, so that a write to one is still found.
      std::memcpy(arrays[0].base + place * arrays[0].stride, arrays_[0].at(place),
                  arrays[0].stride);
    }
  }
  while (array_count_ != 0) drop_last_array();
  grain_log_ = 0;
  for (const Storage& array : arrays) {
    grain_log_ = std::max(grain_log_, 3 - std::countr_zero(array.stride));
    if (array.places != 0) add_array(array, core);
  }
}

void SlotMemory::guard(const PoolCore& core) {
  unguarded_ = false;
  if (!poisons_) return;
  for (Place place = 0; place < used_; place += grain()) {
    if (is_occupied(place, core)) hide(exposure_of(place), place, true);
  }
  for (std::size_t i = 0; i < array_count_; ++i) arrays_[i].poison_ahead(used_);
}

void SlotMemory::forget() {
  while (array_count_ != 0) drop_last_array();
  places_ = nullptr;
  // A lease that exit() has abandoned never closes its place.
  for (Place place = 0; poisons_ && place < used_; ++place) exposure_of(place).holders = 0;
}

void SlotMemory::unlock_all() {
  for (Place place = 0; poisons_ && place < used_; ++place) {
    if (SpinLock& lock = exposure_of(place).lock; lock.is_locked()) lock.unlock();
  }
}

// Places that create_at() has passed over become dead ones.
void SlotMemory::use_up_to(Place place) {
  for (; used_ <= place; ++used_) {
    const auto next = static_cast<Place>(used_);
    if (poisons_) {
      for_arrays_of(next, [&](GuardedArray& array) { array.poison_ahead(next); });
      exposure_.ensure(next >> grain_log_);
    }
    if (next == place) continue;
    begin_work(next);
    vacate_place(next);
  }
}

[[gnu::flatten]] bool SlotMemory::occupy_any(Slot slot) {
  const Place place = place_of(slot);
  if (packed_) {
    owners_.ensure(place) = slot;
    ++occupied_;
  }
  const bool was_dead = was_used(place);
  if (!was_dead) use_up_to(place);
  if (poisons_) exposure_of(place).site = 0;
  begin_work(place);
  bool intact = true;
  if (was_dead)
    for_arrays_of(place, [&](GuardedArray& array) { intact &= array.is_filled(place); });
  return intact;
}

void SlotMemory::prefetch_any(Slot slot) const {
  if (packed_) return;
  if (poisons_) __builtin_prefetch(exposure_.find(slot), 1);
  for_arrays_of(slot, [&](const GuardedArray& array) {
    __builtin_prefetch(array.at(slot), 1);
    __builtin_prefetch(array.at(slot) + array.storage().size - 1, 1);
  });
}

// An each() may still be holding the place, which is poisoned all the same, unless it has
// neighbours to spare.
[[gnu::flatten]] void SlotMemory::vacate_place(Place place) {
  if (packed_) {
    owners_[place] = kNoSlot;
    --occupied_;
  }
  for_arrays_of(place, [&](GuardedArray& array) {
    if (poisons_ && packed_) sanitizers::unpoison(array.at(place), array.storage().stride);
    array.fill(place);
  });
  if (!poisons_) return;
  if (grain() != 1) return end_work_at(place);
  Exposure& exposure = exposure_of(place);
  const auto lock = lock_for_work(exposure, 1);
  exposure.holders = exposure.holders - 1;
  exposure.addressable = exposure.handed_out = false;
  exposure.vacant = true;
  hide(exposure, place, false);
}

[[gnu::flatten]] void SlotMemory::begin_work_at(Place place) {
  Exposure& exposure = exposure_of(place);
  const auto lock = lock_for_work(exposure, 0);
  exposure.vacant = false;
  add_holder(exposure, place);
}

[[gnu::flatten]] void SlotMemory::end_work_at(Place place) {
  Exposure& exposure = exposure_of(place);
  const auto lock = lock_for_work(exposure, 1);
  remove_holder(exposure, place);
}

// No lease can open on a place that is being worked on, but an each() that was there already may
// end on another thread. Without one the lock is spared, and with it a wait for every cache miss.
std::unique_lock<SpinLock> SlotMemory::lock_for_work(Exposure& exposure,
                                                     std::uint32_t own_holders) {
  const bool alone = exposure.holders == own_holders;
  std::atomic_thread_fence(std::memory_order_acquire);
  if (alone && !exposure.lock.is_locked()) [[likely]] {
    return {};
  }
  return std::unique_lock(exposure.lock);
}

[[gnu::flatten]] void SlotMemory::open(Place place, SiteId site) {
  Exposure& exposure = exposure_of(place);
  const std::lock_guard lock(exposure.lock);
  exposure.site = site;
  add_holder(exposure, place);
}

[[gnu::flatten]] void SlotMemory::close(Place place) {
  Exposure& exposure = exposure_of(place);
  const std::lock_guard lock(exposure.lock);
  remove_holder(exposure, place);
}

void SlotMemory::hand_out(Place place, SiteId site) {
  open(place, site);
  Exposure& exposure = exposure_of(place);
  const std::lock_guard lock(exposure.lock);
  exposure.handed_out = true;
  remove_holder(exposure, place);
}

void SlotMemory::add_holder(Exposure& exposure, Place place) const {
  exposure.holders = exposure.holders + 1;
  if (exposure.addressable || exposure.vacant) return;
  for_arrays_of(place, [&](const GuardedArray& array) {
    array.expose(place & -grain(), grain());
    if (exposure.mirrored) array.unmirror(place & -grain(), grain());
  });
  exposure.addressable = true;
  exposure.mirrored = false;
}

void SlotMemory::remove_holder(Exposure& exposure, Place place) const {
  std::atomic_thread_fence(std::memory_order_release);  // after the lock, for lock_for_work()
  exposure.holders = exposure.holders - 1;
  if (exposure.holders != 0 || exposure.handed_out || !exposure.addressable) return;
  exposure.addressable = false;
  if (!unguarded_) hide(exposure, place, true);
}

void SlotMemory::hide(Exposure& exposure, Place place, bool lives_on) const {
  for_arrays_of(place, [&](const GuardedArray& array) {
    if (lives_on && array.mirror(place & -grain(), grain())) exposure.mirrored = true;
    array.hide(place & -grain(), grain());
  });
}

std::optional<SlotMemory::Location> SlotMemory::locate(const void* address) const {
  for (std::size_t i = array_count_; i-- != 0;) {
    std::optional<Location> location = find(address, arrays_[i].storage());
    if (!location) continue;
    if (packed_) {
      const Relaxed<Slot>* owner = owners_.find(location->place);
      location->slot = owner != nullptr && was_used(location->place) ? owner->get() : kNoSlot;
    }
    return location;
  }
  return std::nullopt;
}

std::optional<SlotMemory::Location> SlotMemory::locate_in_former_arrays(const void* address) const {
  for (std::size_t i = former_.size(); i-- != 0;) {
    std::optional<Location> location = find(address, inverted(former_[i]));
    if (!location) continue;
    location->moved_away = true;
    location->was_larger = array_count_ == 0 || former_[i].places > arrays_[0].storage().places;
    if (packed_) location->slot = kNoSlot;
    return location;
  }
  return std::nullopt;
}

SiteId SlotMemory::last_lease(Place place) const {
  return poisons_ && was_used(place) ? exposure_of(place).site : 0;
}

}  // namespace tenure::detail
