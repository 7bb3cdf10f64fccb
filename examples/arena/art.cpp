#include "art.hpp"

namespace arena {
namespace {

template <class ColourAt>
Image paint(int width, int height, ColourAt colour_at) {
  Image image{width, {}};
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) image.pixels.push_back(colour_at(x, y));
  }
  return image;
}

// Three pixels by five: each octal digit is a row.
int glyph_of(char character) {
  constexpr std::string_view known = "0123456789CELORSV";
  constexpr int glyphs[] = {075557, 026227, 071747, 071317, 055711, 074717, 074757, 071122, 075757,
                            075717, 034443, 074647, 044447, 025552, 065655, 034216, 055552};
  const std::size_t at = known.find(character);
  return at < known.size() ? glyphs[at] : 0;
}

}  // namespace

Image paint_sprite(std::uint64_t rows, Colour colour) {
  return paint(kSpriteSize, kSpriteSize, [&](int x, int y) {
    return (rows << (y * kSpriteSize + x)) >> 63 != 0 ? colour : 0;
  });
}

Image paint_text(std::string_view text) {
  constexpr int zoom = 2;
  return paint(zoom * 4 * static_cast<int>(text.size()), zoom * 5, [&](int x, int y) {
    const int glyph = glyph_of(text[static_cast<std::size_t>(x / zoom / 4)]);
    const int row = glyph >> 3 * (4 - y / zoom);
    return (row & 4 >> x / zoom % 4) != 0 ? 0xffffffff : 0;
  });
}

Image paint_floor(int width, int height, int level) {
  constexpr Colour tints[] = {0xff281828, 0xff142030, 0xff142a20, 0xff2c2214};
  return paint(width, height, [&](int x, int y) {
    return tints[level % 4] + ((x / 20 + y / 20) % 2 == 0 ? 0x060606 : 0);
  });
}

}  // namespace arena
