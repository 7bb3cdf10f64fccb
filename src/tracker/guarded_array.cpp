#include "tracker/guarded_array.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "tenure/detail/huge_pages.hpp"

namespace tenure::detail {
namespace {

constexpr char kDeadByte = '\xdd';

// LeakSanitizer's own test is no wider. The top byte may be a tag.
bool may_be_pointer(std::uint64_t word) { return word >= 4096 && (word >> 48 & 0xff) == 0; }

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

void GuardedArray::fill_exactly(Place place) const {
  std::memset(at(place), kDeadByte, storage_.size);
}

bool GuardedArray::is_filled_exactly(Place place) const {
  return at(place)[0] == kDeadByte && std::memcmp(at(place), at(place) + 1, storage_.size - 1) == 0;
}

// An object may have poisoned parts of itself.
TENURE_UNSANITIZED bool GuardedArray::mirror(std::size_t first, std::size_t count) const {
  if (mirror_ == nullptr) return false;
  const Word* const words = reinterpret_cast<Word*>(at(first));
  const std::size_t size = bytes(count) / sizeof(Word);
  std::size_t i = 0;
  while (i < size && !may_be_pointer(words[i])) ++i;
  if (i == size) return false;
  for (Word* const copy = mirror_of(first); i < size; ++i) copy[i] = words[i];
  return true;
}

void GuardedArray::unmirror(std::size_t first, std::size_t count) const {
  if (mirror_ == nullptr) return;
  Word* const copy = mirror_of(first);
  for (std::size_t i = bytes(count) / sizeof(Word); i-- != 0;) copy[i] = 0;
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
