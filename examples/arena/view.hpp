// Draws a world and its scoreboard.
#pragma once

#include <string>

#include "screen.hpp"
#include "world.hpp"

namespace arena {

class View {
 public:
  // Unless it is `repaired`, the view has a fake leak: see draw_score().
  View(Screen& screen, bool repaired);

  void draw(const World& world);

 private:
  void draw_level(int level);
  void draw_score(int score);
  void draw_sprite(TextureHandle sprite, Vec centre);
  TextureHandle make_text(const std::string& text);

  Screen& screen_;
  bool repaired_;
  TextureHandle player_, bullet_, heart_;
  TextureHandle enemies_[4];  // by Kind
  TextureHandle floor_, level_text_, score_text_;
  int shown_level_ = -1;
  int shown_score_ = -1;
};

}  // namespace arena
