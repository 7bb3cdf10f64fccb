// The yardstick: the least work that a checked handle pool can do. It has a fixed capacity, and
// neither retires slots, nor tells pools apart, nor lets a constructor or destructor call back.
#include <new>

#include "operations.hpp"

namespace {

template <class T>
class Floor {
 public:
  struct Handle {
    std::uint32_t index, generation;  // a live slot's generation is odd
  };

  explicit Floor(std::uint32_t capacity)
      : words_((capacity + 63) / 64),
        objects_(zeroed<T>(words_ * 64)),
        generations_(zeroed<std::uint32_t>(words_ * 64)),
        occupied_(zeroed<std::uint64_t>(words_)),
        roomy_(zeroed<std::uint32_t>(words_)) {
    for (std::uint32_t word = words_; word-- > 0;) roomy_[roomy_count_++] = word;
  }
  Floor(const Floor&) = delete;
  Floor& operator=(const Floor&) = delete;
  ~Floor() {
    std::free(objects_);
    std::free(generations_);
    std::free(occupied_);
    std::free(roomy_);
  }

  Handle create(const T& value) {
    const std::uint32_t word = roomy_[roomy_count_ - 1];
    const auto bit = static_cast<std::uint32_t>(__builtin_ctzll(~occupied_[word]));
    occupied_[word] |= 1ULL << bit;
    roomy_count_ -= static_cast<std::uint32_t>(occupied_[word] == ~0ULL);
    const std::uint32_t index = word * 64 + bit;
    new (objects_ + index) T(value);
    return {index, ++generations_[index]};
  }

  T* get(Handle h) {
    return h.index < words_ * 64 && generations_[h.index] == h.generation ? objects_ + h.index
                                                                          : nullptr;
  }

  void destroy(Handle h) {
    if (!get(h)) return;
    ++generations_[h.index];
    objects_[h.index].~T();
    const std::uint32_t word = h.index / 64;
    if (occupied_[word] == ~0ULL) roomy_[roomy_count_++] = word;
    occupied_[word] &= ~(1ULL << h.index % 64);
  }

  BENCH_INLINE std::uint64_t read(Handle h) {
    const T* object = get(h);
    return object != nullptr ? object->words[0] : 0;
  }

  std::uint64_t sum(const std::vector<Handle>& /*live*/) {
    std::uint64_t total = 0;
    for (std::uint32_t word = 0; word < words_; ++word)
      for (std::uint64_t bits = occupied_[word]; bits != 0; bits &= bits - 1)
        total += objects_[word * 64 + static_cast<std::uint32_t>(__builtin_ctzll(bits))].words[0];
    return total;
  }

 private:
  template <class U>
  static U* zeroed(std::size_t count) {
    return static_cast<U*>(std::calloc(count, sizeof(U)));
  }

  std::uint32_t words_;
  T* objects_;
  std::uint32_t* generations_;
  std::uint64_t* occupied_;
  std::uint32_t* roomy_;  // a stack of the bitmap words that have a free slot
  std::uint32_t roomy_count_ = 0;
};

}  // namespace

int main(int /*count*/, char** words) { Arguments(words).choose({{"floor", operations<Floor>}}); }
