// The rules of the game: enemies, bullets and levels. Nothing here draws, or reads a clock.
#pragma once

#include <cmath>
#include <cstdint>
#include <random>
#include <tenure/pool.hpp>
#include <tenure/timeline.hpp>
#include <vector>

namespace arena {

constexpr int kWidth = 320;
constexpr int kHeight = 240;
constexpr int kFramesPerSecond = 60;

struct Vec {
  float x = 0;
  float y = 0;

  Vec operator+(Vec other) const { return {x + other.x, y + other.y}; }
  Vec operator-(Vec other) const { return {x - other.x, y - other.y}; }
  float length() const { return std::sqrt(x * x + y * y); }
  Vec with_length(float wanted) const {
    const float now = length();
    return now > 0 ? Vec{x * wanted / now, y * wanted / now} : Vec{};
  }
};

constexpr Vec kCentre{kWidth / 2.0F, kHeight / 2.0F};

// A splitter dies into two shards. A coward runs for the exit once it is hurt.
enum class Kind : std::uint8_t { chaser, splitter, coward, shard };

struct Enemy {
  Kind kind;
  Vec position;
  int health;
  bool fleeing = false;
};
using EnemyHandle = tenure::Handle<Enemy>;

struct Bullet {
  Vec position;
  Vec velocity;
  EnemyHandle target;  // may die first, and then the bullet flies straight on
};
using BulletHandle = tenure::Handle<Bullet>;

struct Player {
  Vec position = kCentre;
  int health = 5;
  int score = 0;
  int reload = 0;  // frames until the next shot
};

struct Input {
  Vec move;
  bool fire = false;
};

// Every call takes any handle, dead or null too. The same seed and calls give the same game.
class World {
 public:
  // Unless it is `repaired`, the world has a fake leak: see escape().
  World(std::uint32_t seed, bool repaired);

  void step(Input input);
  void next_level();

  EnemyHandle spawn(Kind kind, Vec position);
  void damage(EnemyHandle enemy, int amount);
  // Null if the target is dead, or too many bullets are in the air.
  BulletHandle fire(EnemyHandle target);
  void retarget(BulletHandle bullet, EnemyHandle target);

  // Null if no enemy is in play.
  EnemyHandle nearest_enemy(Vec position, float within = kWidth + kHeight) const;

  const tenure::Pool<Enemy>& enemies() const { return enemies_; }
  const tenure::FixedPool<Bullet>& bullets() const { return bullets_; }
  const Player& player() const { return player_; }
  int level() const { return level_; }
  int deaths() const { return deaths_; }

 private:
  void start_level(int level);
  void move_player(Input input);
  void move_enemies();
  void move_bullets();
  void send_reinforcement();
  void remove(EnemyHandle enemy);
  void escape(EnemyHandle enemy);
  int roll(int sides);

  tenure::Scope level_scope_;  // first, so that it ends after the pools have
  tenure::Pool<Enemy> enemies_{"enemies"};
  tenure::FixedPool<Bullet> bullets_{"bullets", 64};
  std::vector<EnemyHandle>
      in_play_;  // the enemies that stand between the player and the next level
  Player player_;
  std::mt19937 random_;
  bool repaired_;
  int level_ = 0;
  int deaths_ = 0;
  int reinforcements_ = 0;  // enemies still to come in this level
  int countdown_ = 0;       // frames until the next of them
};

}  // namespace arena
