// What stands between a tracked allocator and its upstream. With debug off, nothing does.
#pragma once

#include <cstddef>

#include "tenure/detail/mode.hpp"
#include "tenure/detail/text.hpp"
#include "tenure/pool_options.hpp"

namespace tenure {

struct TrackingOptions {
  // Under AddressSanitizer, how much freed memory is kept from the upstream, so that a use of it is
  // caught. An arena that needs its frees at once and in order, as a stack does, needs 0.
  std::size_t quarantine_bytes = std::size_t{1} << 20;
  bool resident = false;  // every block is long-lived on purpose
};

namespace detail {

// The upstream is asked for whole multiples of this, and for this alignment.
constexpr std::size_t kGranule = 16;

#if TENURE_TRACKING
class Heap;

// Each call is given the upstream, so that the runtime keeps no pointer into a plugin.
class HeapRef {
 public:
  // Those with one name and one `kind` of upstream share a heap that never ends. Null is no kind.
  TENURE_API HeapRef(Text name, const TrackingOptions& options, const char* kind);
  TENURE_API HeapRef(const HeapRef& other) noexcept;
  HeapRef& operator=(const HeapRef&) = delete;
  ~HeapRef() = default;
  // Must come before the destructor.
  TENURE_API void close(const Allocator& upstream) noexcept;

  TENURE_API const char* name() const;
  TENURE_API TrackingOptions options() const;

  // `forward` is the whole of the call with debug off.
  template <class Forward>
  TENURE_INLINE void* allocate(const Allocator& upstream, std::size_t bytes, std::size_t alignment,
                               Forward /*forward*/) const {
    return take(upstream, bytes, alignment);
  }
  template <class Forward>
  TENURE_INLINE void deallocate(const Allocator& upstream, void* block, std::size_t bytes,
                                std::size_t alignment, Forward /*forward*/) const {
    give_back(upstream, block, bytes, alignment);
  }
  TENURE_API void release(const Allocator& upstream) const;

  bool operator==(const HeapRef&) const = default;

 private:
  TENURE_API void* take(const Allocator& upstream, std::size_t bytes, std::size_t alignment) const;
  TENURE_API void give_back(const Allocator& upstream, void* block, std::size_t bytes,
                            std::size_t alignment) const;

  Heap* heap_ = nullptr;
};
#else
// NOLINTBEGIN(readability-convert-member-functions-to-static, readability-named-parameter)
class HeapRef {
 public:
  HeapRef(Text, const TrackingOptions&, const char*) {}
  void close(const Allocator&) {}
  const char* name() const { return ""; }
  TrackingOptions options() const { return {}; }
  template <class Forward>
  TENURE_INLINE void* allocate(const Allocator&, std::size_t, std::size_t, Forward forward) const {
    return forward();
  }
  template <class Forward>
  TENURE_INLINE void deallocate(const Allocator&, void*, std::size_t, std::size_t,
                                Forward forward) const {
    forward();
  }
  void release(const Allocator&) const {}

  bool operator==(const HeapRef&) const = default;
};
// NOLINTEND(readability-convert-member-functions-to-static, readability-named-parameter)
#endif

}  // namespace detail
}  // namespace tenure
