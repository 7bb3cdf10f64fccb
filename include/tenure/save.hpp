// Saving a Pool, FixedPool, DensePool or ColumnPool with its handles. docs/mirrors-and-saves.md has
// the format.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

#include "tenure/archive.hpp"
#include "tenure/detail/layouts/row.hpp"
#include "tenure/detail/saved_slots.hpp"
#include "tenure/pool.hpp"

namespace tenure {

// X(enumerator, what it means)
#define TENURE_LOAD_ERRORS(X)                                                           \
  X(none, "loaded")                                                                     \
  X(not_a_save, "this is not a saved pool")                                             \
  X(newer_version, "the pool was saved by a newer version of tenure")                   \
  X(truncated, "the save is cut short")                                                 \
  X(damaged, "the save is damaged")                                                     \
  X(other_pool, "the save is of a pool with another name or another handle layout")     \
  X(too_large, "the save does not fit the pool's capacity, its max_size or the memory") \
  X(bad_object, "an object in the save could not be read")                              \
  X(pool_in_use, "the pool has issued handles, which the load could redirect; see LoadOptions")

enum class LoadError : std::uint8_t {
#define TENURE_ENUMERATOR(enumerator, message) enumerator,
  TENURE_LOAD_ERRORS(TENURE_ENUMERATOR)
#undef TENURE_ENUMERATOR
};

struct [[nodiscard]] LoadResult {
  explicit operator bool() const { return error == LoadError::none; }
  const char* message() const {
#define TENURE_MESSAGE(enumerator, message) message,
    constexpr const char* messages[] = {TENURE_LOAD_ERRORS(TENURE_MESSAGE)};
#undef TENURE_MESSAGE
    return messages[static_cast<std::size_t>(error)];
  }

  LoadError error = LoadError::none;
  std::size_t size = 0;  // of the save, if it was loaded: another may follow it
};

struct LoadOptions {
  // Allows a pool that has been used. You must drop every handle that it has issued and the save
  // does not know, as the pool will issue those again, for other objects.
  bool rewind = false;
};

namespace detail {

class Saver {
 public:
  template <class Layout, class H, class... Values, class Write>
  static void save(const BasicPool<Layout, H, Values...>& pool, std::vector<std::byte>& bytes,
                   Write& write_one, const Site& site) {
    static_assert(std::is_same_v<typename Layout::template Created<H>, H>, "Refs cannot be saved");
    if (pool.is_busy()) {
      pool.core_.stop(ViolationKind::destroy_under_lease,
                      "save() under the constructor or destructor of one of its objects");
    }
    // A pool that was never used settles now what its first handles will be.
    const_cast<BasicPool<Layout, H, Values...>&>(pool).choose_generations();
    const std::size_t start = bytes.size();
    Rollback rollback{[&] { bytes.resize(start); }};
    SaveWriter out(bytes);
    out.write(kMagic, kVersion);
    write_sized<std::uint64_t>(bytes, [&] {
      out.write(name_of(pool), layout_of<H>());
      SavedSlots::write(pool.core_.slots, out);
      write_objects(pool, bytes, write_one, site);
      std::vector<FenceQueue::Entry> waiting(pool.waiting_.begin(), pool.waiting_.end());
      std::ranges::sort(waiting, &FenceQueue::Entry::precedes);
      for (const FenceQueue::Entry& entry : waiting) out.write(entry.slot, entry.fence);
    });
    out.write(checksum(std::span(bytes).subspan(start)));
    rollback.dismissed = true;
  }

  template <class Layout, class H, class... Values, class Read>
  static LoadResult load(BasicPool<Layout, H, Values...>& pool, std::span<const std::byte> bytes,
                         Read& read_one, const LoadOptions& options, const Site& site) {
    static_assert(std::is_same_v<typename Layout::template Created<H>, H>, "Refs cannot be loaded");
    SaveReader file(bytes);
    if (file.read<std::uint64_t>() != kMagic) return {LoadError::not_a_save};
    const auto version = file.read<std::uint32_t>();
    if (version > kVersion) return {LoadError::newer_version};
    SaveReader in(file.read_bytes(file.read<std::uint64_t>()));
    const auto summed = bytes.first(bytes.size() - file.remaining());
    const auto sum = file.read<std::uint64_t>();
    if (file.failed()) return {LoadError::truncated};
    if (version == 0 || sum != checksum(summed)) return {LoadError::damaged};
    if (in.read<std::string>() != name_of(pool) || in.read<std::uint16_t>() != layout_of<H>()) {
      return {LoadError::other_pool};
    }
    if (pool.core_.slots.known() != 0 && !options.rewind) return {LoadError::pool_in_use};

    BasicPool<Layout, H, Values...> loaded(pool.core_.name, pool.core_.slot_limit,
                                           pool.core_.options);
    const LoadError error = fill(loaded, in, read_one, site);
    if (error != LoadError::none) return {error};
    if (in.failed() || in.remaining() != 0) return {LoadError::damaged};
    pool = std::move(loaded);
    return {LoadError::none, bytes.size() - file.remaining()};
  }

 private:
  static constexpr std::uint64_t kMagic = 0x0a6c6f6f706e7489;  // "\x89tnpool\n"
  static constexpr std::uint32_t kVersion = 1;

  static std::string_view name_of(const auto& pool) {
    return {pool.core_.name.data(), pool.core_.name.size()};
  }
  template <class H>
  static std::uint16_t layout_of() {
    return H::index_bits << 8 | H::generation_bits;
  }

  // Any change within one word changes it, as each step is one to one.
  static std::uint64_t checksum(std::span<const std::byte> bytes) {
    std::uint64_t sum = bytes.size();
    for (SaveReader in(bytes); in.remaining() != 0;) {
      sum = scramble(sum +
                     (in.remaining() >= 8 ? in.read<std::uint64_t>() : in.read<std::uint8_t>()));
    }
    return sum;
  }

  // Writes how many bytes `body` appends, before them.
  template <class Size, class Body>
  static void write_sized(std::vector<std::byte>& bytes, Body body) {
    SaveWriter(bytes).write(Size{0});
    const std::size_t start = bytes.size();
    body();
    store_bytes(&bytes[start - sizeof(Size)], bytes.size() - start,
                std::make_index_sequence<sizeof(Size)>());
  }

  // In the order in which they lie.
  template <class Layout, class H, class... Values, class Write>
  static void write_objects(const BasicPool<Layout, H, Values...>& pool,
                            std::vector<std::byte>& bytes, Write& write_one, const Site& site) {
    std::vector<Slot> slots;
    pool.objects_.visit(pool.core_.slots, [&](Slot slot) { slots.push_back(slot); });
    if (Layout::kPacked) std::ranges::reverse(slots);
    SaveWriter out(bytes);
    for (const Slot slot : slots) {
      using Leased = typename Layout::template Leased<true>;
      const auto lease = Leased(pool.objects_.at(slot), pool.observer_.peek(slot, site));
      out.write(slot);
      write_sized<std::uint64_t>(bytes, [&] {
        if constexpr (requires { *lease; }) {
          write_one(out, *lease);
        } else {
          [&]<std::size_t... I>(std::index_sequence<I...> /*all*/) {
            write_one(out, lease.template get<I>()...);
          }
          (std::index_sequence_for<Values...>());
        }
      });
    }
  }

  // Every handle is allocated first, and then given its object. Those that were waiting die again.
  template <class Layout, class H, class... Values, class Read>
  static LoadError fill(BasicPool<Layout, H, Values...>& pool, SaveReader& in, Read& read_one,
                        const Site& site) {
    const SavedSlots saved(in, count_generations(H::generation_bits));
    if (in.failed()) return LoadError::damaged;
    if (!restore(pool, saved, site)) return LoadError::too_large;
    const auto next_handle = [&](bool or_live) {
      const auto slot = in.read<Slot>();
      const SlotState state = slot < saved.known() ? saved.state(slot) : SlotState::vacant;
      const bool fits = state == SlotState::dying || (or_live && state == SlotState::live);
      return fits ? make_handle<H>(slot, saved.generation_of(slot)) : H();
    };

    const std::size_t waiting = saved.count(SlotState::dying);
    for (std::size_t left = saved.count(SlotState::live) + waiting; left != 0; --left) {
      const H handle = next_handle(true);
      SaveReader object(in.read_bytes(in.read<std::uint64_t>()));
      if (in.failed() || pool.state(handle) != HandleState::allocated) return LoadError::damaged;
      if constexpr (requires(typename Layout::template Leased<true> lease) { *lease; }) {
        pool.fulfil(handle, site, Elided{[&] { return read_one(object); }});
      } else {
        std::apply([&](auto&&... cells) { pool.fulfil(handle, site, std::move(cells)...); },
                   read_one(object));
      }
      if (object.failed()) return LoadError::bad_object;
    }
    for (std::size_t left = waiting; left != 0; --left) {
      const H handle = next_handle(false);
      if (!pool.contains(handle)) return LoadError::damaged;
      pool.destroy_later(handle, in.read<std::uint64_t>(), site);
    }
    saved.restore_peak(pool.core_.slots);
    return LoadError::none;
  }

  template <class Pool>
  static bool restore(Pool& pool, const SavedSlots& saved, const Site& site) {
    const std::size_t owned = saved.count(SlotState::live) + saved.count(SlotState::reserved);
    if (saved.known() > pool.core_.slot_limit || owned > pool.core_.options.max_size) return false;
    Change change(pool.observer_, pool.core_, Call::load, site);
    SlotTable& slots = pool.core_.slots;
    slots.set_generations(saved.generations());
    if (saved.known() == 0) return true;
    const std::size_t waiting = saved.count(SlotState::dying);
    if (!pool.resize(saved.known(), owned + waiting, change) ||
        !pool.waiting_.reserve(waiting, pool.core_.options.allocator)) {
      return false;
    }
    saved.restore(slots);
    for (Slot slot = 0; slot < saved.known(); ++slot) {
      if (slots.state(slot) == SlotState::reserved)
        change.allocated(slot, saved.generation_of(slot));
    }
    return true;
  }
};

}  // namespace detail

// Appends the pool to `bytes`. `write_one(SaveWriter&, const T&)` writes an object, or for a
// ColumnPool `write_one(SaveWriter&, const Columns&...)`.
template <class Pool, class Write>
void save(const Pool& pool, std::vector<std::byte>& bytes, Write write_one,
          Site site = Site::current()) {
  detail::Saver::save(pool, bytes, write_one, site);
}

// Makes the pool what the saved one was, down to the handles that it will issue next. It must have
// the same name. `read_one(SaveReader&)` returns an object, or a std::tuple of its columns. On an
// error the pool is untouched.
template <class Pool, class Read>
LoadResult load(Pool& pool, std::span<const std::byte> bytes, Read read_one,
                const LoadOptions& options = {}, Site site = Site::current()) {
  return detail::Saver::load(pool, bytes, read_one, options, site);
}

}  // namespace tenure
