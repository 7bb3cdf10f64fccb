#include "tracker/guarded_array.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "tenure/detail/huge_pages.hpp"

namespace tenure::detail {
namespace {

constexpr char kDeadByte = '\xdd';

}  // namespace

void GuardedArray::attach(const Storage& storage, bool foreign, bool poisons) {
  storage_ = storage;
  is_leak_root_ = foreign;
  if (is_leak_root_) sanitizers::add_leak_roots(storage.base, storage.places * storage.stride);
  if (poisons && storage.size >= sizeof(void*)) {
    mirror_ = static_cast<char*>(std::calloc(storage.places, storage.stride));
    if (mirror_ != nullptr) prefer_huge_pages(mirror_, storage.places * storage.stride);
  }
}

void GuardedArray::detach() {
  unpoison_all();
  if (is_leak_root_)
    sanitizers::remove_leak_roots(storage_.base, storage_.places * storage_.stride);
  std::free(mirror_);
  *this = {};
}

void GuardedArray::fill(Place place) const {
  if (is_padded()) return fill_padded(at(place), storage_.size);
  std::memset(at(place), kDeadByte, storage_.size);
}

bool GuardedArray::is_filled(Place place) const {
  if (is_padded()) return is_filled_padded(at(place), storage_.size);
  return at(place)[0] == kDeadByte && std::memcmp(at(place), at(place) + 1, storage_.size - 1) == 0;
}

void GuardedArray::prefetch(Place place) const {
  for (const char* copy : {at(place), mirror_ != nullptr ? mirror_of(place) : at(place)}) {
    __builtin_prefetch(copy, 1);
    __builtin_prefetch(copy + storage_.size - 1, 1);
  }
}

void GuardedArray::expose(std::size_t first, std::size_t count) const {
  sanitizers::unpoison(at(first), bytes(count));
  // The copy would hide the leak of whatever the object now lets go of.
  if (mirror_ != nullptr) std::memset(mirror_of(first), 0, bytes(count));
}

void GuardedArray::hide(std::size_t first, std::size_t count, bool lives_on) const {
  if (mirror_ != nullptr && lives_on) {
    sanitizers::unpoison(at(first), bytes(count));  // an object may have poisoned parts of itself
    std::memcpy(mirror_of(first), at(first), bytes(count));
  }
  sanitizers::poison(at(first), count * storage_.stride);
}

void GuardedArray::poison_ahead(std::size_t place) {
  if (place + 32 <= storage_.first + poisoned_ || poisoned_ == storage_.places) return;
  const std::size_t end = std::min((place + 64 - storage_.first) / 8 * 8, storage_.places);
  sanitizers::poison(at(storage_.first + poisoned_), (end - poisoned_) * storage_.stride);
  poisoned_ = end;
}

void GuardedArray::unpoison_all() {
  if (poisoned_ != 0) sanitizers::unpoison(storage_.base, poisoned_ * storage_.stride);
  poisoned_ = 0;
}

}  // namespace tenure::detail
