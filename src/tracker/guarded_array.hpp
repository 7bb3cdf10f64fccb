// One array of a pool's storage, and the ways of making a stray access to it show.
#pragma once

#include <cstddef>
#include <cstdint>

#include "platform/sanitizers.hpp"
#include "tenure/detail/pool_core.hpp"

namespace tenure::detail {

// It is plain data: all zero is no array, and detach() comes before its memory is given back.
class GuardedArray {
 public:
  // `foreign`: the memory may not have come from malloc.
  void attach(const Storage& storage, bool foreign, bool poisons);
  void detach();

  const Storage& storage() const { return storage_; }
  bool has(std::size_t place) const { return place - storage_.first < storage_.places; }
  char* at(std::size_t place) const {
    return storage_.base + (place - storage_.first) * storage_.stride;
  }

  // A dead place holds a pattern. Unless it is padded, these need it to be addressable.
  void fill(Place place) const {
    is_padded() ? fill_padded(at(place), storage_.size) : fill_exactly(place);
  }
  bool is_filled(Place place) const {
    return is_padded() ? is_filled_padded(at(place), storage_.size) : is_filled_exactly(place);
  }

  // The same, sixteen bytes at a time, for which a redzone always leaves room.
  TENURE_UNSANITIZED static void fill_padded(char* next, std::size_t size) {
    const char* end = next + size;
    do {
      *reinterpret_cast<volatile Pair*>(next) = kPattern;  // or it becomes a call of memset
    } while ((next += sizeof(Pair)) < end);
  }
  TENURE_UNSANITIZED static bool is_filled_padded(const char* next, std::size_t size) {
    const char* end = next + size;
    Pair changed = {};
    do {
      changed |= *reinterpret_cast<const Pair*>(next) ^ kPattern;
    } while ((next += sizeof(Pair)) < end);
    return (changed[0] | changed[1]) == 0;
  }

  // The rest need AddressSanitizer. The places [first, first + count) are whole units of its
  // shadow.
  void expose(std::size_t first, std::size_t count) const {
    sanitizers::unpoison(at(first), bytes(count));
  }
  void hide(std::size_t first, std::size_t count) const {
    sanitizers::poison(at(first), count * storage_.stride);
  }
  // LeakSanitizer does not look inside poisoned memory, so it is shown a copy. Most objects need
  // none, as they have no word that could be a pointer, and then this returns false.
  bool mirror(std::size_t first, std::size_t count) const;
  // The copy would hide the leak of whatever the object lets go of.
  void unmirror(std::size_t first, std::size_t count) const;
  // Poisons the places that have never been, up to a little past this one. The rest of a roomy
  // pool is left untouched.
  void poison_ahead(std::size_t place);
  void unpoison_all();

 private:
  using Pair [[gnu::vector_size(16), gnu::aligned(8), gnu::may_alias]] = std::uint64_t;
  // Volatile, or a loop becomes a call of memset or memcpy, which AddressSanitizer would check.
  using Word [[gnu::may_alias]] = volatile std::uintptr_t;
  static constexpr Pair kPattern = {0xdddddddddddddddd, 0xdddddddddddddddd};

  void fill_exactly(Place place) const;
  bool is_filled_exactly(Place place) const;
  bool is_padded() const { return storage_.stride != storage_.size; }
  std::size_t bytes(std::size_t count) const {
    return (count - 1) * storage_.stride + storage_.size;
  }
  Word* mirror_of(std::size_t place) const {
    return reinterpret_cast<Word*>(mirror_ + (at(place) - storage_.base));
  }

  Storage storage_;
  char* mirror_ = nullptr;    // laid out like the array
  std::size_t poisoned_ = 0;  // places
  bool is_leak_root_ = false;
};

}  // namespace tenure::detail
