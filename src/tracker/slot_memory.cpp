#include "tracker/slot_memory.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "platform/sanitizers.hpp"

namespace tenure::detail {
namespace {

constexpr std::size_t kFormerArraysKept = 32;

Storage inverted(Storage storage) {
  storage.base = reinterpret_cast<char*>(~reinterpret_cast<std::uintptr_t>(storage.base));
  return storage;
}

}  // namespace

void SlotMemory::unguard() {
  unguarded_ = true;
  if (poisoned_ != 0) sanitizers::unpoison(storage_.base, poisoned_ * storage_.stride);
  poisoned_ = 0;
}

void SlotMemory::drop_storage() {
  if (is_leak_root_) sanitizers::remove_leak_roots(storage_.base, storage_.slots * storage_.stride);
  std::free(std::exchange(mirror_, nullptr));
  if (poisons_ && storage_.base != nullptr) {
    const TrackerLock lock;
    if (former_.size() == kFormerArraysKept) former_.erase(former_.begin());
    former_.push_back(inverted(storage_));
  }
  is_leak_root_ = false;
  storage_ = {};
}

void SlotMemory::settle(const Storage& storage, const PoolCore& core) {
  const auto is_vacant = [&](Slot slot) {
    return slot >= core.slots.used() || core.slots.state(slot) == SlotState::vacant;
  };
  unguarded_ = false;
  poisons_ = sanitizers::has_address_sanitizer();
  if (storage.base != storage_.base) {
    if (storage_.base == nullptr) {  // what is left is an earlier pool's
      const TrackerLock lock;
      former_.clear();
      used_ = 0;
    }
    // Dead slots come along as they are, so that a write to one is still found.
    for (Slot slot = 0; slot < used_; ++slot) {
      if (!is_vacant(slot)) continue;
      std::memcpy(storage.base + slot * storage.stride, at(slot), storage.stride);
    }
    drop_storage();
    storage_ = storage;
    is_leak_root_ = core.options.allocator.allocate != nullptr;
    if (is_leak_root_) sanitizers::add_leak_roots(storage.base, storage.slots * storage.stride);
    if (poisons_ && storage.size >= sizeof(void*)) {
      mirror_ = static_cast<char*>(std::calloc(storage.slots, words() * 8));
    }
  }
  if (!poisons_ || storage_.base == nullptr) return;
  for (Slot slot = 0; slot < used_; ++slot) {
    if (!is_vacant(slot)) mirror(slot);
  }
  poison_ahead(used_);
}

void SlotMemory::forget() {
  unguard();
  drop_storage();
  // A lease that exit() has abandoned never closes its slot.
  for (std::size_t slot = 0; poisons_ && slot < used_; ++slot) exposure_[slot].holders = 0;
}

void SlotMemory::poison_ahead(std::size_t slots) {
  const std::size_t end = std::min(slots + 64, storage_.slots);
  sanitizers::poison(at(poisoned_), (end - poisoned_) * storage_.stride);
  poisoned_ = end;
}

void SlotMemory::mirror(std::size_t slot) {
  if (mirror_ == nullptr) return;
  sanitizers::unpoison(at(slot), storage_.size);  // an object may have poisoned parts of itself
  std::memcpy(mirror_ + slot * words() * 8, at(slot), storage_.size);
}

void SlotMemory::prepare(Slot slot) {
  if (slot + 32 > poisoned_ && poisoned_ < storage_.slots) poison_ahead(slot);
  exposure_.ensure(slot).site = 0;
  open(slot, 0);
}

void SlotMemory::open(Slot slot, SiteId site) {
  Exposure& exposure = exposure_[slot];
  const std::lock_guard lock(exposure.lock);
  ++exposure.holders;
  if (site != 0) exposure.site = site;
  if (std::exchange(exposure.addressable, true)) return;
  sanitizers::unpoison(at(slot), storage_.size);
  // The copy would hide the leak of whatever the object now lets go of.
  if (mirror_ != nullptr) std::memset(mirror_ + slot * words() * 8, 0, storage_.size);
}

void SlotMemory::close(Slot slot) {
  Exposure& exposure = exposure_[slot];
  const std::lock_guard lock(exposure.lock);
  if (--exposure.holders != 0 || exposure.handed_out) return;
  if (!std::exchange(exposure.addressable, false) || unguarded_) return;
  mirror(slot);
  sanitizers::poison(at(slot), storage_.stride);
}

void SlotMemory::hand_out(Slot slot, SiteId site) {
  open(slot, site);
  const std::lock_guard lock(exposure_[slot].lock);
  exposure_[slot].handed_out = true;
  --exposure_[slot].holders;
}

// An each() may still be holding the slot, which is poisoned all the same.
void SlotMemory::vacate_poisoned(Slot slot) {
  Exposure& exposure = exposure_[slot];
  const std::lock_guard lock(exposure.lock);
  --exposure.holders;
  exposure.addressable = exposure.handed_out = false;
  sanitizers::unpoison(at(slot), storage_.stride);
  fill(slot);
  sanitizers::poison(at(slot), storage_.stride);
}

std::optional<SlotMemory::Location> SlotMemory::locate(const void* address) const {
  const auto find = [&](const Storage& storage, bool moved_away) -> std::optional<Location> {
    const std::size_t offset =
        reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(storage.base);
    if (offset >= storage.slots * storage.stride) return std::nullopt;
    return Location{static_cast<Slot>(offset / storage.stride), offset % storage.stride,
                    storage.size, moved_away};
  };
  auto location = find(storage_, false);
  for (auto former = former_.rbegin(); former != former_.rend() && !location; ++former) {
    location = find(inverted(*former), true);
  }
  return location;
}

SiteId SlotMemory::last_lease(Slot slot) const {
  return poisons_ && was_used(slot) ? exposure_[slot].site : 0;
}

}  // namespace tenure::detail
