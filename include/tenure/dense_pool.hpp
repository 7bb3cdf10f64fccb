// Pools that keep their objects packed, for the fastest loops. Handles stay valid as objects move.
//
// Destroying moves the last object into the hole, so no lease may be open then. each() may destroy
// the object that it has reached, and destroy_later() is always allowed. See docs/packed-pools.md.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "tenure/detail/basic_pool.hpp"
#include "tenure/detail/layouts/packed_columns.hpp"
#include "tenure/pool.hpp"

namespace tenure {

// A lease on a stretch of one packed array. Objects that wait for a flush() are still in it.
template <class T, class H>
class SpanLease : private detail::Ticket {
 public:
  SpanLease() = default;
  TENURE_INLINE SpanLease(T* data, const detail::Tenant* owners, std::size_t size,
                          detail::Opened opened)
      : Ticket(opened), data_(data), owners_(owners), size_(size) {}
  SpanLease(SpanLease&& other) noexcept { *this = std::move(other); }
  SpanLease& operator=(SpanLease&& other) noexcept {
    data_ = std::exchange(other.data_, nullptr);
    owners_ = other.owners_;
    size_ = std::exchange(other.size_, 0);
    Ticket::operator=(static_cast<Ticket&&>(other));
    return *this;
  }
  TENURE_INLINE ~SpanLease() {}  // NOLINT(modernize-use-equals-default): as for Lease

  TENURE_INLINE T* data() const noexcept { return data_; }
  TENURE_INLINE std::size_t size() const noexcept { return size_; }
  TENURE_INLINE bool empty() const noexcept { return size_ == 0; }
  TENURE_INLINE T* begin() const noexcept { return data_; }
  TENURE_INLINE T* end() const noexcept { return data_ + size_; }
  TENURE_INLINE T& operator[](std::size_t i) const noexcept { return data_[i]; }

  // Null if the object waits for a flush().
  TENURE_INLINE H handle(std::size_t i) const noexcept {
    const detail::Tenant owner = owners_[i];
    return owner.generation != 0 ? detail::make_handle<H>(owner.slot, owner.generation) : H();
  }

  // Ends the lease early.
  void reset() noexcept { *this = SpanLease(); }

 private:
  T* data_ = nullptr;
  const detail::Tenant* owners_ = nullptr;
  std::size_t size_ = 0;
};

namespace detail {

template <bool Rows, class H, class... Columns>
class PackedPool
    : public BasicPool<PackedColumns<Rows, std::index_sequence_for<Columns...>, Columns...>, H,
                       Columns...> {
 public:
  constexpr PackedPool() : PackedPool("unnamed") {}
  constexpr explicit PackedPool(Text name, const PoolOptions& options = {})
      : PackedPool::BasicPool(name, ~std::size_t{0}, options) {}

  // Destroys the objects for which `doomed(object)`, or `doomed(columns...)`. Returns how many.
  template <class Test>
  std::size_t erase_if(Test doomed, Site site = Site::current()) {
    { const Change change(this->observer_, this->core_, Call::erase_if, site, true); }
    std::size_t count = 0;
    for (const auto& entry : this->each(site)) {
      if (test(doomed, entry, std::index_sequence_for<Columns...>()) &&
          this->destroy(entry.handle, site)) {
        ++count;
      }
    }
    return count;
  }

 protected:
  template <std::size_t N, bool Const>
  TENURE_INLINE SpanLease<MaybeConst<Const, Nth<N, Columns...>>, H> lend_column(
      std::size_t first, std::size_t last, const Site& site, bool visits = true) const {
    last = smaller(last, this->objects_.size());
    first = smaller(first, last);
    const Tenant* const owners = this->objects_.owners();
    return {this->objects_.template column<N>() + first, owners + first, last - first,
            this->observer_.span(this->core_, visits ? owners : nullptr, first, last, site)};
  }

  // Stable, so that every standard library gives the same order.
  template <std::size_t N, class Less>
  void sort_by(Less& less, const Site& site) {
    Change change(this->observer_, this->core_, Call::sort, site, true);
    if (change.any_lease() || this->is_busy()) return;
    std::vector<Place> order;
    {
      const auto keys = lend_column<N, true>(0, kNoSlot, site, false);
      if (std::is_sorted(keys.begin(), keys.end(), less)) return;
      order.resize(keys.size());
      for (Place place = 0; place < order.size(); ++place) order[place] = place;
      merge_sort(order, [&](Place a, Place b) { return less(keys[a], keys[b]); });
    }
    if (!this->resize(this->core_.slots.capacity(), this->objects_.capacity(), change,
                      order.data())) {
      change.exhausted(this->core_, Shortage::memory);
    }
  }

 private:
  // Not std::stable_sort, which draws a warning from clang 19 with libstdc++ 12.
  template <class Less>
  static void merge_sort(std::vector<Place>& order, Less less) {
    const std::size_t size = order.size();
    std::vector<Place> merged(size);
    for (std::size_t run = 1; run < size; run *= 2, order.swap(merged)) {
      const auto at = [&](std::size_t i) { return order.data() + (i < size ? i : size); };
      for (std::size_t i = 0; i < size; i += 2 * run) {
        std::merge(at(i), at(i + run), at(i + run), at(i + 2 * run), merged.data() + i, less);
      }
    }
  }

  template <class Test, class Entry, std::size_t... I>
  TENURE_INLINE static bool test(Test& doomed, const Entry& entry,
                                 std::index_sequence<I...> /*all*/) {
    if constexpr (Rows) {
      return doomed(entry.template get<I + 1>()...);
    } else {
      return doomed(entry.object);
    }
  }
};

template <class Tag>
struct HandleOf {
  using Type = Handle<Tag>;
};
template <class Tag, unsigned IndexBits, unsigned GenerationBits>
struct HandleOf<BasicHandle<Tag, IndexBits, GenerationBits>> {
  using Type = BasicHandle<Tag, IndexBits, GenerationBits>;
};

}  // namespace detail

// One packed array of T.
template <class T, class H = Handle<T>>
class DensePool : public detail::PackedPool<false, H, T> {
 public:
  using value_type = T;
  using DensePool::PackedPool::PackedPool;

  // All of the array, or its part within [first, last): for a parallel-for.
  TENURE_INLINE SpanLease<T, H> span(Site site = Site::current()) {
    return span(0, detail::kNoSlot, site);
  }
  TENURE_INLINE SpanLease<const T, H> span(Site site = Site::current()) const {
    return span(0, detail::kNoSlot, site);
  }
  TENURE_INLINE SpanLease<T, H> span(std::size_t first, std::size_t last,
                                     Site site = Site::current()) {
    return this->template lend_column<0, false>(first, last, site);
  }
  TENURE_INLINE SpanLease<const T, H> span(std::size_t first, std::size_t last,
                                           Site site = Site::current()) const {
    return this->template lend_column<0, true>(first, last, site);
  }

  // Puts the objects in the order of `less(a, b)`. Equal ones keep theirs.
  template <class Less>
  void sort(Less less, Site site = Site::current()) {
    this->template sort_by<0>(less, site);
  }
};

// One packed array for each column. Its handles are Handle<Tag>, or Tag if that is a handle type.
// An object is created from one value for each column, and leased as a RowLease.
template <class Tag, class... Columns>
class ColumnPool
    : public detail::PackedPool<true, typename detail::HandleOf<Tag>::Type, Columns...> {
 public:
  using ColumnPool::PackedPool::PackedPool;

  // A SpanLease on all of a column, or on its part within [first, last). `Column` is its type or
  // its number.
#define TENURE_COLUMN(Column, number, qualifier, is_const)                                    \
  template <Column>                                                                           \
  TENURE_INLINE auto column(Site site = Site::current()) qualifier {                          \
    return this->template lend_column<number, is_const>(0, detail::kNoSlot, site);            \
  }                                                                                           \
  template <Column>                                                                           \
  TENURE_INLINE auto column(std::size_t first, std::size_t last, Site site = Site::current()) \
      qualifier {                                                                             \
    return this->template lend_column<number, is_const>(first, last, site);                   \
  }
  TENURE_COLUMN(class Column, (detail::index_of<Column, Columns...>()), , false)
  TENURE_COLUMN(class Column, (detail::index_of<Column, Columns...>()), const, true)
  TENURE_COLUMN(std::size_t N, N, , false)
  TENURE_COLUMN(std::size_t N, N, const, true)
#undef TENURE_COLUMN

  // Puts the objects in the order of `less(a, b)` on one column. Equal ones keep theirs.
  template <std::size_t N, class Less>
  void sort(Less less, Site site = Site::current()) {
    this->template sort_by<N>(less, site);
  }
  template <class Column, class Less>
  void sort(Less less, Site site = Site::current()) {
    this->template sort_by<detail::index_of<Column, Columns...>()>(less, site);
  }
};

}  // namespace tenure
