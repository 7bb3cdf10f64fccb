#include "view.hpp"

#include "art.hpp"

namespace arena {

void View::draw(const World& world) {
  if (world.level() != shown_level_) load_level(world.level());
  screen_.draw(floor_, 0, 0);
  screen_.draw(level_text_, 4, kHeight - 14);
  for (auto [handle, enemy] : world.enemies().each()) {
    draw_sprite(enemies_[static_cast<int>(enemy.kind)], enemy.position);
  }
  for (auto [handle, bullet] : world.bullets().each()) draw_sprite(bullet_, bullet.position);
  draw_sprite(player_, world.player().position);
  for (int i = 1; i <= world.player().health; ++i) screen_.draw(heart_, kWidth - 2 - 10 * i, 4);
  draw_score(world.player().score);
  screen_.present();
}

// A level asks for all that it needs. What the last one had too comes from the cache, and what only
// the last one had loses its Ref here.
void View::load_level(int level) {
  const auto sprite = [&](const char* name, std::uint64_t rows, Colour colour) {
    return screen_.asset(name, [&] { return paint_sprite(rows, colour); });
  };
  player_ = sprite("player", 0x183c5a7e3c7edb81, 0xff70e0ff);
  bullet_ = sprite("bullet", 0x0000183c3c180000, 0xfffff0a0);
  heart_ = sprite("heart", 0x66ffffff7e3c1800, 0xffff5070);
  enemies_[0] = sprite("chaser", 0x817edbff7e245a81, 0xffff7040);
  enemies_[1] = sprite("splitter", 0x66e7a5e7e7e7e766, 0xff70e060);
  enemies_[2] = sprite("coward", 0x3c7e99bbffffffa5, 0xffe0a0ff);
  enemies_[3] = sprite("shard", 0x00183c2c3c3c1800, 0xff70e060);
  floor_ = screen_.asset("floor " + std::to_string(level),
                         [&] { return paint_floor(kWidth, kHeight, level); });
  level_text_ = make_text("LEVEL " + std::to_string(level));
  shown_level_ = level;
}

// A FAKE LEAK. A ghost that has left the screen stays in the list, and holds on to its texture.
void View::draw_score(int score) {
  if (score != shown_score_) {
    Ghost ghost{score_text_, 4};  // the forgotten Ref
    if (ghost.text) ghosts_.push_back(std::move(ghost));
    score_text_ = make_text("SCORE " + std::to_string(score));  // every score
    shown_score_ = score;
  }
  const auto is_gone = [](const Ghost& ghost) { return ghost.top < -10; };
  for (Ghost& ghost : ghosts_) {
    if (!is_gone(ghost)) screen_.draw(ghost.text, 4, ghost.top -= 2);
  }
  if (repaired_) std::erase_if(ghosts_, is_gone);
  screen_.draw(score_text_, 4, 4);
}

void View::draw_sprite(const TextureRef& sprite, Vec centre) {
  screen_.draw(sprite, static_cast<int>(centre.x) - kSpriteSize / 2,
               static_cast<int>(centre.y) - kSpriteSize / 2);
}

TextureRef View::make_text(const std::string& text) {
  return screen_.make_texture(paint_text(text), text);  // all text
}

}  // namespace arena
