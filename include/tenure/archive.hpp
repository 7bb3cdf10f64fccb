// The bytes of a saved pool, which are the same on every platform. See docs/mirrors-and-saves.md.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tenure/handle.hpp"

namespace tenure {
namespace detail {

template <class T>
concept Number = std::is_arithmetic_v<T> || std::is_enum_v<T>;
template <class T>
concept AnyHandle = requires(T handle) {
  T::from_bits(handle.bits());
};

// The unsigned integer that is as large as a number.
template <Number T>
requires(sizeof(T) <= 8) using BitsOf = std::conditional_t<
    sizeof(T) == 1, std::uint8_t,
    std::conditional_t<sizeof(T) == 2, std::uint16_t,
                       std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>>;

// With the low byte first. A compiler makes one store of this, and not of a loop.
template <std::size_t... I>
void store_bytes(std::byte* at, std::uint64_t bits, std::index_sequence<I...> /*all*/) {
  ((at[I] = static_cast<std::byte>(bits >> 8 * I)), ...);
}

}  // namespace detail

// Appends values, with the low byte first. Use types of a fixed size, such as std::int32_t.
class SaveWriter {
 public:
  explicit SaveWriter(std::vector<std::byte>& bytes) : bytes_(bytes) {}

  // Any number of integers, floats, enums, handles and strings.
  template <class... Values>
  void write(const Values&... values) {
    (put(values), ...);
  }

  void write_bytes(std::span<const std::byte> bytes) {
    bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
  }

 private:
  template <detail::Number T>
  void put(T number) {
    std::byte bytes[sizeof(T)];
    detail::store_bytes(bytes, std::bit_cast<detail::BitsOf<T>>(number),
                        std::make_index_sequence<sizeof(T)>());
    write_bytes(bytes);
  }
  void put(detail::AnyHandle auto handle) { put(handle.bits()); }
  void put(std::string_view text) {
    put(std::uint64_t{text.size()});
    write_bytes(std::as_bytes(std::span(text)));
  }

  std::vector<std::byte>& bytes_;
};

// Reads what a SaveWriter wrote. Past the end it gives zeros and empty strings, and has failed.
class SaveReader {
 public:
  explicit SaveReader(std::span<const std::byte> bytes) : bytes_(bytes) {}

  // An integer, float, enum, handle or std::string.
  template <class T>
  T read() {
    if constexpr (detail::AnyHandle<T>) {
      return T::from_bits(read<typename T::Bits>());
    } else if constexpr (std::is_same_v<T, std::string>) {
      const std::span<const std::byte> text = read_bytes(read<std::uint64_t>());
      return {reinterpret_cast<const char*>(text.data()), text.size()};
    } else if constexpr (std::is_same_v<T, bool>) {
      return read<std::uint8_t>() != 0;
    } else {
      std::uint64_t bits = 0;
      const std::span<const std::byte> bytes = read_bytes(sizeof(T));
      for (std::size_t i = 0; i < bytes.size(); ++i) {
        bits |= std::to_integer<std::uint64_t>(bytes[i]) << 8 * i;
      }
      return std::bit_cast<T>(static_cast<detail::BitsOf<T>>(bits));
    }
  }

  // A view of the next `count` bytes, or an empty one if there are fewer.
  std::span<const std::byte> read_bytes(std::uint64_t count) {
    if (count > bytes_.size()) fail();
    if (failed_) return {};
    const auto front = bytes_.first(static_cast<std::size_t>(count));
    bytes_ = bytes_.subspan(front.size());
    return front;
  }

  std::size_t remaining() const { return bytes_.size(); }
  // Has load() fail: for a value that makes no sense.
  void fail() { failed_ = true; }
  bool failed() const { return failed_; }

 private:
  std::span<const std::byte> bytes_;
  bool failed_ = false;
};

}  // namespace tenure
