#include "view.hpp"

#include "art.hpp"

namespace arena {

View::View(Screen& screen, bool repaired)
    : screen_(screen),
      repaired_(repaired),
      player_(screen.make_asset(paint_sprite(0x183c5a7e3c7edb81, 0xff70e0ff), "player")),
      bullet_(screen.make_asset(paint_sprite(0x0000183c3c180000, 0xfffff0a0), "bullet")),
      heart_(screen.make_asset(paint_sprite(0x66ffffff7e3c1800, 0xffff5070), "heart")),
      enemies_{screen.make_asset(paint_sprite(0x817edbff7e245a81, 0xffff7040), "chaser"),
               screen.make_asset(paint_sprite(0x66e7a5e7e7e7e766, 0xff70e060), "splitter"),
               screen.make_asset(paint_sprite(0x3c7e99bbffffffa5, 0xffe0a0ff), "coward"),
               screen.make_asset(paint_sprite(0x00183c2c3c3c1800, 0xff70e060), "shard")} {}

void View::draw(const World& world) {
  draw_level(world.level());
  for (auto [handle, enemy] : world.enemies().each()) {
    draw_sprite(enemies_[static_cast<int>(enemy.kind)], enemy.position);
  }
  for (auto [handle, bullet] : world.bullets().each()) draw_sprite(bullet_, bullet.position);
  draw_sprite(player_, world.player().position);
  for (int i = 1; i <= world.player().health; ++i) screen_.draw(heart_, kWidth - 2 - 10 * i, 4);
  draw_score(world.player().score);
  screen_.present();
}

void View::draw_level(int level) {
  if (level != shown_level_) {
    screen_.destroy(floor_);  // null the first time, which is fine
    screen_.destroy(level_text_);
    floor_ = screen_.make_texture(paint_floor(kWidth, kHeight, level), "floor");
    level_text_ = make_text("LEVEL " + std::to_string(level));
    shown_level_ = level;
  }
  screen_.draw(floor_, 0, 0);
  screen_.draw(level_text_, 4, kHeight - 14);
}

// A FAKE LEAK. Each new score overwrites the only handle to the texture of the old one.
void View::draw_score(int score) {
  if (score != shown_score_) {
    if (repaired_) screen_.destroy(score_text_);
    score_text_ = make_text("SCORE " + std::to_string(score));  // forgets the old texture
    shown_score_ = score;
  }
  screen_.draw(score_text_, 4, 4);
}

void View::draw_sprite(TextureHandle sprite, Vec centre) {
  screen_.draw(sprite, static_cast<int>(centre.x) - kSpriteSize / 2,
               static_cast<int>(centre.y) - kSpriteSize / 2);
}

TextureHandle View::make_text(const std::string& text) {
  return screen_.make_texture(paint_text(text), text);  // all text
}

}  // namespace arena
