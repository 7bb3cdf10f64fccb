// The layout of DensePool and ColumnPool: an array for each column, with no holes. The last object
// moves into the place of one that is destroyed.
#pragma once

#include <cstddef>
#include <cstring>
#include <type_traits>
#include <utility>

#include "tenure/detail/layouts/layout.hpp"
#include "tenure/detail/layouts/row.hpp"

namespace tenure::detail {

// With `Rows`, an object is its columns. Without, it is the only column's type.
template <bool Rows, class Indices, class... Columns>
class PackedColumns;

template <bool Rows, std::size_t... I, class... Columns>
class PackedColumns<Rows, std::index_sequence<I...>, Columns...> : public BasicLayout {
  using First = Nth<0, Columns...>;
  // Objects that are const to the user still move.
  template <std::size_t N>
  using Stored = std::remove_const_t<Nth<N, Columns...>>;

  // A type of its own, so that the compiler knows that a loop over the objects leaves it alone.
  enum Count : std::uint32_t {};
  // It stays where it is when the pool is moved, as a running each() needs.
  struct Tally {
    TENURE_INLINE std::uint64_t both() const { return std::uint64_t{gaps} << 32 | deaths; }

    Count deaths;  // ever; it may wrap
    Count gaps;    // places whose object is not live
    alignas(8) Count size;
  };
  static constexpr Tally kEmpty = {};

 public:
  static constexpr bool kGrows = true;
  static constexpr bool kMoves = true;
  static constexpr bool kPacked = true;
  template <bool Const>
  using Leased = std::conditional_t<Rows, RowLease<MaybeConst<Const, Columns>...>,
                                    Lease<MaybeConst<Const, First>>>;

  template <class... Args>
  static constexpr bool kTrivial =
      Rows ? (std::is_trivially_copyable_v<Columns>&&...) &&
                 std::is_same_v<void(std::decay_t<Args>...), void(Columns...)>
           : std::is_trivially_constructible_v<First, Args...>;

  template <class H, bool Const>
  class Walk {
   public:
    using Entry = std::conditional_t<Rows, RowEntry<H, MaybeConst<Const, Columns>...>,
                                     detail::Entry<H, MaybeConst<Const, First>>>;

    Walk() = default;
    TENURE_INLINE Walk(const PackedColumns& layout, const SlotTable& /*slots*/, std::size_t first,
                       std::size_t last)
        : columns_{layout.template column<I>()...},
          owners_(layout.owners()),
          tally_(layout.tally_),
          place_(first - 1),
          deaths_(tally_->deaths),
          end_(smaller(last, tally_->size)),
          untouched_(deaths_) {}

    // While the array is untouched this is one comparison, with a bound that is worked out once.
    TENURE_INLINE bool next() {
      if (++place_ < (end_ & (0 - std::size_t{tally_->both() == untouched_}))) [[likely]] {
        return true;
      }
      // If the object that was visited has died, another has taken its place. The size would not
      // tell, as construct() may have added one since.
      if (tally_->deaths != deaths_) --place_;
      deaths_ = tally_->deaths;
      const std::size_t end = smaller(end_, tally_->size);
      while (place_ < end && owners_[place_].generation == 0) ++place_;
      return place_ < end;
    }
    TENURE_INLINE Slot slot() const { return owners_[place_].slot; }
    TENURE_INLINE Entry entry() const {
      const H handle = make_handle<H>(owners_[place_].slot, owners_[place_].generation);
      if constexpr (Rows) {
        return {handle, {{static_cast<Stored<I>*>(columns_[I]) + place_...}}};
      } else {
        return {handle, static_cast<First*>(columns_[0])[place_]};
      }
    }

   private:
    void* columns_[sizeof...(Columns)] = {};
    const Tenant* owners_ = nullptr;
    const Tally* tally_ = nullptr;
    std::size_t place_ = 0;
    std::uint32_t deaths_ = 0;
    std::size_t end_ = 0;
    std::uint64_t untouched_ = 0;  // the tally with no further deaths and no gaps
  };

  constexpr PackedColumns() = default;
  // Columns start on a cache line, for vector instructions, and are whole units of the tracker's.
  PackedColumns(std::size_t slots, std::size_t places, const Allocator& allocator) {
    const std::size_t line = allocator.allocate == nullptr ? 64 : 8;
    if (places == 0 || !(places_ = Block::of<Place>(allocator, slots)) ||
        !(owners_ = Block::of<Tenant>(allocator,
                                      std::uint64_t{places} + sizeof(Tally) / sizeof(Tenant))) ||
        !((columns_[I] =
               Block(allocator, padded(places), sizeof(Columns), larger(alignof(Columns), line))) &&
          ...)) {
      return;
    }
    tally_ = ::new (InPlace{}, owners_.data()) Tally{};
    slots_ = slots;
    capacity_ = places;
  }

  static constexpr std::size_t object_size() { return (sizeof(Columns) + ...); }
  TENURE_INLINE std::size_t capacity() const { return capacity_; }
  // Objects that wait for a flush count too.
  TENURE_INLINE std::size_t size() const { return tally_->size; }
  TENURE_INLINE Tenant* owners() const { return reinterpret_cast<Tenant*>(tally_ + 1); }
  template <std::size_t N>
  TENURE_INLINE Stored<N>* column() const {
    return static_cast<Stored<N>*>(columns_[N].data());
  }

  TENURE_INLINE auto at(Slot slot) const {
    const Place place = place_of(slot);
    TENURE_ASSUME(column<0>() + place != nullptr);  // a lease of it is not empty
    if constexpr (Rows) {
      return Cells<sizeof...(Columns)>{{column<I>() + place...}};
    } else {
      return column<0>() + place;
    }
  }

  TENURE_INLINE void add(Slot slot) {
    const Place place = tally_->size;
    place_of(slot) = place;
    owners()[place] = {slot, 0};
    tally_->size = Count{place + 1};
    tally_->gaps = Count{tally_->gaps + 1};
  }

  template <class... Args>
  TENURE_INLINE void construct(Slot slot, Args&&... args) {
    static_assert(!Rows || sizeof...(Args) == sizeof...(Columns) || sizeof...(Args) == 0,
                  "an object of a ColumnPool is made from one value for each column, or from none");
    if constexpr (!Rows) {
      detail::build<First>(column<0>() + place_of(slot), static_cast<Args&&>(args)...);
    } else if constexpr (sizeof...(Args) == 0) {
      build_row(place_of(slot), Columns()...);
    } else {
      build_row(place_of(slot), static_cast<Args&&>(args)...);
    }
  }

  TENURE_INLINE void publish(Slot slot, std::uint32_t generation) {
    owners()[place_of(slot)].generation = generation;
    tally_->gaps = Count{tally_->gaps - 1};
  }
  TENURE_INLINE void kill(Slot slot) {
    owners()[place_of(slot)].generation = 0;
    tally_->gaps = Count{tally_->gaps + 1};
  }
  TENURE_INLINE void destruct(Slot slot) {
    tally_->deaths = Count{tally_->deaths + 1};
    destruct_row(place_of(slot));
  }

  // There is no way back from a move that throws here. The loop goes round again only if the
  // destructor of what the move left behind creates an object.
  TENURE_INLINE bool remove(Slot slot, Change& change) noexcept {
    for (Place hole = place_of(slot); hole != tally_->size - 1;) {
      const Place last = tally_->size - 1;
      const Tenant mover = owners()[last];
      owners()[hole] = mover;
      owners()[last].generation = 0;
      place_of(mover.slot) = hole;
      change.moving(mover.slot, last);
      build_row(hole, static_cast<Stored<I>&&>(column<I>()[last])...);
      destruct_row(last);
      change.moved(mover.slot, last);
      hole = last;
    }
    tally_->size = Count{tally_->size - 1};
    tally_->gaps = Count{tally_->gaps - 1};
    return true;
  }

  // From the back, where destructing moves nothing.
  template <class Call>
  void visit(const SlotTable& /*slots*/, Call call) const {
    for (std::size_t place = size(); place-- != 0;) {
      if (place < size()) call(owners()[place].slot);
    }
  }

  // Builds here each object of `from`. `order` lists their places there, or is null.
  void move_from(PackedColumns& from, const SlotTable& slots, const Place* order) {
    const std::size_t count = from.size();
    if (count == 0) return;
    if constexpr ((std::is_trivially_copyable_v<Columns> && ...)) {
      if (order == nullptr) {
        (std::memcpy(columns_[I].data(), from.columns_[I].data(), count * sizeof(Columns)), ...);
        std::memcpy(tally_, from.tally_, sizeof(Tally) + count * sizeof(Tenant));
        const std::size_t used = smaller(slots.used(), smaller(slots_, from.slots_));
        std::memcpy(places_.data(), from.places_.data(), used * sizeof(Place));
        return;
      }
    }
    Rollback rollback{[&] { destruct_all(slots); }};
    for (Place place = 0; place < count; ++place) {
      const Place old = order != nullptr ? order[place] : place;
      build_row(place,
                static_cast<Source<Stored<I>, Stored<I>...>>(from.template column<I>()[old])...);
      owners()[place] = from.owners()[old];
      place_of(owners()[place].slot) = place;
      tally_->size = Count{place + 1};
    }
    tally_->gaps = from.tally_->gaps;
    rollback.dismissed = true;
  }

  void commit(Relocation& relocation) const {
    const Storage arrays[] = {{static_cast<char*>(columns_[I].data()), 0, padded(capacity_),
                               sizeof(Columns), sizeof(Columns)}...};
    relocation.commit(arrays, sizeof...(Columns),
                      {static_cast<Place*>(places_.data()), owners(), size()});
  }

  void destruct_all(const SlotTable& /*slots*/) {
    for (Place place = 0; place < size(); ++place) destruct_row(place);
  }

 private:
  static std::size_t padded(std::size_t places) { return (places + 7) / 8 * 8; }

  TENURE_INLINE Place& place_of(Slot slot) const {
    return static_cast<Place*>(places_.data())[slot];
  }

  template <class... Args>
  TENURE_INLINE void build_row(Place place, Args&&... args) {
    std::size_t built = 0;
    Rollback rollback{[&] { ((I < built ? column<I>()[place].~Columns() : void()), ...); }};
    ((detail::build<Columns>(column<I>() + place, static_cast<Args&&>(args)), ++built), ...);
    rollback.dismissed = true;
  }
  TENURE_INLINE void destruct_row(Place place) { (column<I>()[place].~Columns(), ...); }

  Block columns_[sizeof...(Columns)];
  Block places_;  // by slot
  Block owners_;  // the tally, then a Tenant for each place
  Tally* tally_ = const_cast<Tally*>(&kEmpty);
  std::size_t slots_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace tenure::detail
