// What each() and handles() return.
#pragma once

#include <cstddef>
#include <type_traits>

#include "tenure/detail/block.hpp"
#include "tenure/detail/observer.hpp"
#include "tenure/detail/slot_array.hpp"
#include "tenure/handle.hpp"

namespace tenure::detail {

// A single pass over live objects. It counts as a lease on the array for as long as it exists.
template <class T, class H>
class Each {
 public:
  struct Entry {
    H handle;
    T& object;
  };

  class Iterator {
   public:
    using value_type = Entry;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    TENURE_INLINE explicit Iterator(const Each& range)
        : cursor_(range.cursor_), base_(range.base_), ticket_(&range.ticket_) {
      ++*this;
    }

    // Const, so that `auto& [handle, object]` binds too.
    TENURE_INLINE const Entry operator*() const {  // NOLINT(readability-const-return-type)
      ticket_->visit(cursor_.slot());
      return {make_handle<H>(cursor_.slot(), cursor_.live_generation()),
              *SlotArray<std::remove_const_t<T>>::at(base_, cursor_.slot())};
    }
    TENURE_INLINE Iterator& operator++() {
      more_ = cursor_.next_live();
      return *this;
    }
    Iterator operator++(int) {
      const Iterator before = *this;
      ++*this;
      return before;
    }
    TENURE_INLINE bool operator==(const Iterator& other) const {
      return more_ == other.more_ && (!more_ || cursor_.slot() == other.cursor_.slot());
    }

   private:
    SlotTable::Cursor cursor_;
    void* base_ = nullptr;
    const Ticket* ticket_ = nullptr;
    bool more_ = false;
  };

  TENURE_INLINE Each(const SlotTable::Cursor& cursor, void* base, Ticket&& ticket)
      : cursor_(cursor), base_(base), ticket_(static_cast<Ticket&&>(ticket)) {}
  Each(Each&&) noexcept = default;
  Each& operator=(Each&&) noexcept = default;
  TENURE_INLINE ~Each() {}  // NOLINT(modernize-use-equals-default): as for Lease

  TENURE_INLINE Iterator begin() const { return Iterator(*this); }
  TENURE_INLINE Iterator end() const { return {}; }

 private:
  SlotTable::Cursor cursor_;
  void* base_;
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
    block_ = Block(Allocator{}, slots.counts().live, sizeof(H), alignof(H));
    for (SlotTable::Cursor cursor = slots.cursor(); cursor.next_live();) {
      construct<H>(begin() + size_++, make_handle<H>(cursor.slot(), cursor.live_generation()));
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
