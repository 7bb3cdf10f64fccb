// Draws a world and its scoreboard.
#pragma once

#include <string>
#include <vector>

#include "screen.hpp"
#include "world.hpp"

namespace arena {

class View {
 public:
  // Unless it is `repaired`, the view has a fake leak: see draw_score().
  View(Screen& screen, bool repaired) : screen_(screen), repaired_(repaired) {}

  void draw(const World& world);

 private:
  // An old score, on its way off the top of the screen.
  struct Ghost {
    TextureRef text;
    int top;
  };

  void load_level(int level);
  void draw_score(int score);
  void draw_sprite(const TextureRef& sprite, Vec centre);
  TextureRef make_text(const std::string& text);

  Screen& screen_;
  bool repaired_;
  TextureRef player_, bullet_, heart_;
  TextureRef enemies_[4];  // by Kind
  TextureRef floor_, level_text_, score_text_;
  std::vector<Ghost> ghosts_;
  int shown_level_ = -1;
  int shown_score_ = -1;
};

}  // namespace arena
