#include "tenure/archive.hpp"

#include <gmock/gmock.h>

#include "tenure/save.hpp"

namespace tenure {
namespace {

enum class Colour : std::uint8_t { red = 9 };

TEST(Archive, WritesTheLowByteFirstAndReadsItBack) {
  std::vector<std::byte> bytes;
  SaveWriter(bytes).write(std::int16_t{-2}, 1.0F, true, Colour::red,
                          Handle32<int>::from_bits(0x01020304), "hi");
  const unsigned char expected[] = {0xfe, 0xff, 0, 0, 0x80, 0x3f, 1, 9, 4, 3,   2,
                                    1,    2,    0, 0, 0,    0,    0, 0, 0, 'h', 'i'};
  EXPECT_TRUE(std::ranges::equal(bytes, std::as_bytes(std::span(expected))));

  SaveReader in(bytes);
  EXPECT_EQ(in.read<std::int16_t>(), -2);
  EXPECT_EQ(in.read<float>(), 1.0F);
  EXPECT_TRUE(in.read<bool>());
  EXPECT_EQ(in.read<Colour>(), Colour::red);
  EXPECT_EQ(in.read<Handle32<int>>().bits(), 0x01020304U);
  EXPECT_EQ(in.read<std::string>(), "hi");
  EXPECT_FALSE(in.failed() || in.remaining() != 0);
}

TEST(Archive, GivesNothingPastTheEnd) {
  std::vector<std::byte> bytes;
  SaveWriter(bytes).write(~std::uint64_t{0}, std::uint8_t{1});
  SaveReader in(bytes);
  EXPECT_EQ(in.read<std::string>(), "");
  EXPECT_EQ(in.read<std::uint8_t>(), 0);
  EXPECT_TRUE(in.failed());
}

TEST(Archive, HoldsOnePoolAfterAnother) {
  Pool<std::string> names{"names"};
  const auto name = names.create("orc");
  FixedPool<Handle<std::string>> tags{"tags", 4};
  const auto tag = tags.create(name);
  std::vector<std::byte> bytes;
  const auto write = [](SaveWriter& out, const auto& object) { out.write(object); };
  save(names, bytes, write);
  save(tags, bytes, write);

  names = Pool<std::string>{"names"};
  tags = FixedPool<Handle<std::string>>{"tags", 1};
  const LoadResult first =
      load(names, bytes, [](SaveReader& in) { return in.read<std::string>(); });
  ASSERT_TRUE(first);
  ASSERT_TRUE(load(tags, std::span(bytes).subspan(first.size),
                   [](SaveReader& in) { return in.read<Handle<std::string>>(); }));
  EXPECT_EQ(*names.lease(*tags.lease(tag)), "orc");
}

}  // namespace
}  // namespace tenure
