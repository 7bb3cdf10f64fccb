// One object of a ColumnPool, as its leases and its each() show it.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>

#include "tenure/detail/observer.hpp"

namespace tenure::detail {

template <std::size_t I, class... Columns>
using Nth = std::tuple_element_t<I, std::tuple<Columns...>>;

template <class Column, class... Columns>
consteval std::size_t index_of() {
  constexpr bool matches[] = {std::is_same_v<const Column, const Columns>...};
  static_assert((std::is_same_v<const Column, const Columns> + ...) == 1,
                "exactly one column must have this type; a column can also be named by its number");
  std::size_t index = 0;
  while (!matches[index]) ++index;
  return index;
}

template <std::size_t Columns>
struct Cells {
  void* at[Columns] = {};
};

// For `auto [handle, position, velocity]`.
template <class H, class... Columns>
struct RowEntry {
  template <std::size_t I>
  TENURE_INLINE decltype(auto) get() const {
    if constexpr (I == 0) {
      return H{handle};
    } else {
      return *static_cast<Nth<I - 1, Columns...>*>(cells.at[I - 1]);
    }
  }

  H handle;
  Cells<sizeof...(Columns)> cells;
};

}  // namespace tenure::detail

namespace tenure {

// A Lease on all the columns of one object: `auto [position, velocity] = bodies.lease(h);` or
// `bodies.lease(h).get<Position>()`.
template <class... Columns>
class RowLease : private detail::Ticket {
 public:
  RowLease() = default;
  TENURE_INLINE RowLease(const detail::Cells<sizeof...(Columns)>& cells, detail::Opened opened)
      : Ticket(opened), cells_(cells) {}
  RowLease(RowLease&& other) noexcept { *this = static_cast<RowLease&&>(other); }
  RowLease& operator=(RowLease&& other) noexcept {
    cells_ = detail::take(other.cells_);
    Ticket::operator=(static_cast<Ticket&&>(other));
    return *this;
  }
  TENURE_INLINE ~RowLease() {}  // NOLINT(modernize-use-equals-default): as for Lease

  template <std::size_t I>
  TENURE_INLINE detail::Nth<I, Columns...>& get() const noexcept {
    return *static_cast<detail::Nth<I, Columns...>*>(cells_.at[I]);
  }
  template <class Column>
  TENURE_INLINE auto& get() const noexcept {
    return get<detail::index_of<Column, Columns...>()>();
  }
  TENURE_INLINE explicit operator bool() const noexcept { return cells_.at[0] != nullptr; }

  // Ends the lease early.
  void reset() noexcept { *this = RowLease(); }

 private:
  detail::Cells<sizeof...(Columns)> cells_;
};

}  // namespace tenure

template <class... Columns>
struct std::tuple_size<tenure::RowLease<Columns...>> : tuple_size<tuple<Columns...>> {};
template <std::size_t I, class... Columns>
struct std::tuple_element<I, tenure::RowLease<Columns...>> : tuple_element<I, tuple<Columns&...>> {
};

template <class H, class... Columns>
struct std::tuple_size<tenure::detail::RowEntry<H, Columns...>> : tuple_size<tuple<H, Columns...>> {
};
template <std::size_t I, class H, class... Columns>
struct std::tuple_element<I, tenure::detail::RowEntry<H, Columns...>>
    : tuple_element<I, tuple<H, Columns&...>> {};
