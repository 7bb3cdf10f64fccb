#include "tenure/handle.hpp"

#include <absl/hash/hash.h>
#include <gtest/gtest.h>

#include <set>

namespace tenure {
namespace {

struct Incomplete;
using Wide = Handle<Incomplete>;
using Narrow = Handle32<Incomplete>;

static_assert(std::is_same_v<Wide, BasicHandle<Incomplete, 32, 32>>);
static_assert(std::is_same_v<Narrow, BasicHandle<Incomplete, 20, 12>>);
static_assert(sizeof(Wide) == 8 && sizeof(Narrow) == 4 && sizeof(BasicHandle<void, 8, 8>) == 2);
static_assert(std::is_trivially_copyable_v<Wide>);
static_assert(!std::is_convertible_v<Wide, bool> && !std::is_constructible_v<Wide, Handle<int>>);

TEST(Handle, OnlyAllZeroIsNull) {
  EXPECT_EQ(Wide{}.bits(), 0U);
  EXPECT_FALSE(Wide::from_bits(0));
  EXPECT_TRUE(Wide::from_bits(1));
  EXPECT_TRUE(Wide::from_bits(std::uint64_t{1} << 63));
}

TEST(Handle, KeepsItsBits) {
  constexpr Narrow handle = Narrow::from_bits(0xabcde123);
  EXPECT_EQ(handle.bits(), 0xabcde123);
  EXPECT_EQ(handle.index(), 0xabcdeU);
  EXPECT_EQ(handle.generation(), 0x123U);
}

TEST(Handle, OrdersByIndexFirst) {
  EXPECT_LT(detail::make_handle<Narrow>(1, 4095), detail::make_handle<Narrow>(2, 1));
  EXPECT_LT(detail::make_handle<Narrow>(2, 1), detail::make_handle<Narrow>(2, 2));
  EXPECT_NE(detail::make_handle<Narrow>(2, 1), detail::make_handle<Narrow>(2, 2));
}

// A fresh pool's handles differ only in their high bits, and many tables use only the low ones.
TEST(Handle, HashesSpreadOverTheLowBits) {
  std::set<std::size_t> standard;
  std::set<std::size_t> abseil;
  for (std::uint64_t index = 0; index < 1000; ++index) {
    const auto handle = detail::make_handle<Wide>(index, 5);
    standard.insert(std::hash<Wide>{}(handle) % 256);
    abseil.insert(absl::Hash<Wide>{}(handle) % 256);
  }
  EXPECT_GT(standard.size(), 200U);
  EXPECT_GT(abseil.size(), 64U);
}

}  // namespace
}  // namespace tenure
