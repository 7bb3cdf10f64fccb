// What each() and handles() return.
#pragma once

#include <cstddef>

#include "tenure/detail/block.hpp"
#include "tenure/detail/construct.hpp"
#include "tenure/detail/observer.hpp"
#include "tenure/handle.hpp"

namespace tenure::detail {

template <class H, class T>
struct Entry {
  H handle;
  T& object;
};

// A single pass over live objects. It counts as a lease on the array for as long as it exists.
// A layout's Walk has next(), which goes to the first or next object or returns false, and slot()
// and entry() for that object.
template <class Walk>
class Each {
 public:
  using Entry = typename Walk::Entry;

  class Iterator {
   public:
    using value_type = Entry;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    TENURE_INLINE explicit Iterator(const Each& range)
        : walk_(range.walk_), ticket_(&range.ticket_) {
      ++*this;
    }

    // Const, so that `auto& [handle, object]` binds too.
    TENURE_INLINE const Entry operator*() const {  // NOLINT(readability-const-return-type)
      ticket_->visit(walk_.slot());
      return walk_.entry();
    }
    TENURE_INLINE Iterator& operator++() {
      more_ = walk_.next();
      return *this;
    }
    Iterator operator++(int) {
      const Iterator before = *this;
      ++*this;
      return before;
    }
    TENURE_INLINE bool operator==(const Iterator& other) const {
      return more_ == other.more_ && (!more_ || walk_.slot() == other.walk_.slot());
    }

   private:
    Walk walk_;
    const Ticket* ticket_ = nullptr;
    bool more_ = false;
  };

  TENURE_INLINE Each(const Walk& walk, Opened opened) : walk_(walk), ticket_(opened) {}
  Each(Each&&) noexcept = default;
  Each& operator=(Each&&) noexcept = default;
  TENURE_INLINE ~Each() {}  // NOLINT(modernize-use-equals-default): as for Lease

  TENURE_INLINE Iterator begin() const { return Iterator(*this); }
  TENURE_INLINE Iterator end() const { return {}; }

 private:
  Walk walk_;
  Ticket ticket_;
};

// A copy of the handles that were live, in slot order. It is independent of the pool.
template <class H>
class Handles {
 public:
  using value_type = H;
  using iterator = H*;
  using const_iterator = H*;

  explicit Handles(const SlotTable& slots) {
    if (slots.counts().live == 0) return;
    block_ = Block::of<H>({}, slots.counts().live);
    for (SlotTable::Cursor cursor = slots.cursor(); cursor.next_live();) {
      build<H>(begin() + size_++, make_handle<H>(cursor.slot(), cursor.live_generation()));
    }
  }
  Handles(Handles&& other) noexcept : block_(take(other.block_)), size_(take(other.size_)) {}
  Handles& operator=(Handles&& other) noexcept {
    block_ = take(other.block_);
    size_ = take(other.size_);
    return *this;
  }
  ~Handles() = default;

  H* begin() const { return static_cast<H*>(block_.data()); }
  H* end() const { return begin() + size_; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  H operator[](std::size_t i) const { return begin()[i]; }

 private:
  Block block_;
  std::size_t size_ = 0;
};

}  // namespace tenure::detail
