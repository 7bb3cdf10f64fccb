// The game's pictures, which are computed so that it needs no files.
#pragma once

#include <cstdint>
#include <string_view>

#include "screen.hpp"

namespace arena {

constexpr int kSpriteSize = 8;

// One byte of `rows` is one row, from the top.
Image paint_sprite(std::uint64_t rows, Colour colour);
// Knows the digits and the letters of SCORE and LEVEL. Anything else is a space.
Image paint_text(std::string_view text);
Image paint_floor(int width, int height, int level);

}  // namespace arena
