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

  // A dead place holds a pattern.
  void fill(Place place) const;
  bool is_filled(Place place) const;

  // The same, sixteen bytes at a time, for which a redzone always leaves room.
  static void fill_padded(char* next, std::size_t size) {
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
  void prefetch(Place place) const;
  void expose(std::size_t first, std::size_t count) const;
  // LeakSanitizer does not look inside poisoned memory, so it is shown a copy of what lives on.
  void hide(std::size_t first, std::size_t count, bool lives_on) const;
  // Poisons the places that have never been, up to a little past this one. The rest of a roomy
  // pool is left untouched.
  void poison_ahead(std::size_t place);
  void unpoison_all();

 private:
  using Pair [[gnu::vector_size(16), gnu::aligned(8), gnu::may_alias]] = std::uint64_t;
  static constexpr Pair kPattern = {0xdddddddddddddddd, 0xdddddddddddddddd};

  bool is_padded() const { return storage_.stride != storage_.size; }
  std::size_t bytes(std::size_t count) const {
    return (count - 1) * storage_.stride + storage_.size;
  }
  char* mirror_of(std::size_t place) const { return mirror_ + (at(place) - storage_.base); }

  Storage storage_;
  char* mirror_ = nullptr;
  std::size_t poisoned_ = 0;  // places
  bool is_leak_root_ = false;
};

}  // namespace tenure::detail
