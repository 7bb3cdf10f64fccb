#include "world.hpp"

#include <algorithm>
#include <string>

namespace arena {
namespace {

struct Traits {
  const char* name;
  int health;
  float speed;  // in pixels a frame
  int points;
};

Traits traits_of(Kind kind) {
  constexpr Traits table[] = {{"chaser", 2, 0.7F, 10},
                              {"splitter", 3, 0.4F, 20},
                              {"coward", 4, 0.9F, 50},
                              {"shard", 1, 1.1F, 5}};
  return table[static_cast<int>(kind)];
}

constexpr float kPlayerSpeed = 1.5F;
constexpr float kBulletSpeed = 4;
constexpr float kFleeingSpeed = 1.6F;
constexpr float kReach = 7;  // things closer than this touch

bool in_arena(Vec at) {
  return at.x > -kReach && at.x < kWidth + kReach && at.y > -kReach && at.y < kHeight + kReach;
}

}  // namespace

World::World(std::uint32_t seed, bool repaired) : random_(seed), repaired_(repaired) {
  start_level(1);
}

void World::step(Input input) {
  move_player(input);
  move_enemies();
  move_bullets();
  if (reinforcements_ > 0 && --countdown_ <= 0) send_reinforcement();

  if (player_.health <= 0) {
    ++deaths_;
    player_ = {};
    start_level(1);
  } else if (reinforcements_ == 0 && in_play_.empty()) {
    next_level();
  }
}

void World::next_level() { start_level(level_ + 1); }

void World::start_level(int level) {
  while (!in_play_.empty()) remove(in_play_.back());
  bullets_.clear();

  // What is created from here on should be gone when the next level replaces this scope.
  level_scope_ = tenure::Scope("level");
  tenure::mark("level " + std::to_string(level));
  level_ = level;
  reinforcements_ = 8 + 2 * level;
  countdown_ = kFramesPerSecond;
}

EnemyHandle World::spawn(Kind kind, Vec position) {
  const Traits traits = traits_of(kind);
  const EnemyHandle enemy = enemies_.create(kind, position, traits.health);  // every enemy
  enemies_.describe(enemy, traits.name);
  in_play_.push_back(enemy);
  return enemy;
}

void World::send_reinforcement() {
  const auto kind = static_cast<Kind>(roll(3));
  Vec gate{static_cast<float>(roll(kWidth)), static_cast<float>(roll(2) * kHeight)};
  if ((gate - player_.position).length() < kHeight / 4.0F) gate.y = kHeight - gate.y;
  spawn(kind, gate);  // some of these will escape
  --reinforcements_;
  countdown_ = 10 + roll(400 / (level_ + 3) + 1);
}

void World::damage(EnemyHandle enemy, int amount) {
  auto victim = enemies_.try_lease(enemy);
  if (!victim || amount <= 0) return;
  victim->health -= amount;
  victim->fleeing = victim->kind == Kind::coward;
  if (victim->health > 0) return;

  // Neither destroy() nor create() may run under the lease, so copy what is needed and end it.
  const Enemy dead = *victim;
  victim.reset();
  remove(enemy);
  player_.score += traits_of(dead.kind).points;
  if (dead.kind == Kind::splitter) {
    for (const float side : {-kReach, kReach}) spawn(Kind::shard, dead.position + Vec{side, 0});
  }
}

void World::remove(EnemyHandle enemy) {
  std::erase(in_play_, enemy);
  enemies_.destroy(enemy);
}

// A FAKE LEAK. The enemy is out of play but still in its pool, where move_enemies() keeps it
// running, far off the screen, until the program ends.
void World::escape(EnemyHandle enemy) {
  std::erase(in_play_, enemy);
  if (repaired_) enemies_.destroy(enemy);
}

BulletHandle World::fire(EnemyHandle target) {
  const auto enemy = enemies_.try_lease(target);
  if (!enemy) return {};
  const Vec velocity = (enemy->position - player_.position).with_length(kBulletSpeed);
  return bullets_.try_create(player_.position, velocity, target);
}

void World::retarget(BulletHandle bullet, EnemyHandle target) {
  if (auto flying = bullets_.try_lease(bullet)) flying->target = target;
}

EnemyHandle World::nearest_enemy(Vec position, float within) const {
  EnemyHandle nearest;
  for (const EnemyHandle enemy : in_play_) {
    const float distance = (enemies_.lease(enemy)->position - position).length();
    if (distance < within) {
      within = distance;
      nearest = enemy;
    }
  }
  return nearest;
}

void World::move_player(Input input) {
  const Vec to = player_.position + input.move.with_length(kPlayerSpeed);
  player_.position = {std::clamp(to.x, kReach, kWidth - kReach),
                      std::clamp(to.y, kReach, kHeight - kReach)};
  if (player_.reload > 0) --player_.reload;
  if (input.fire && player_.reload == 0 && fire(nearest_enemy(player_.position))) {
    player_.reload = 12;
  }
  if (const EnemyHandle attacker = nearest_enemy(player_.position, kReach)) {
    --player_.health;
    remove(attacker);
  }
}

void World::move_enemies() {
  for (auto [handle, enemy] : enemies_.each()) {
    const float speed = enemy.fleeing ? -kFleeingSpeed : traits_of(enemy.kind).speed;
    enemy.position = enemy.position + (player_.position - enemy.position).with_length(speed);
    if (enemy.fleeing && !in_arena(enemy.position)) escape(handle);  // each() allows destroying
  }
}

void World::move_bullets() {
  for (auto [handle, bullet] : bullets_.each()) {
    if (const auto target = enemies_.try_lease(bullet.target)) {
      bullet.velocity = (target->position - bullet.position).with_length(kBulletSpeed);
    }
    bullet.position = bullet.position + bullet.velocity;
    const EnemyHandle hit = nearest_enemy(bullet.position, kReach);
    damage(hit, 1);
    if (hit || !in_arena(bullet.position)) bullets_.destroy(handle);
  }
}

// Not std::uniform_int_distribution, whose results differ between standard libraries.
int World::roll(int sides) { return static_cast<int>(random_() % static_cast<unsigned>(sides)); }

}  // namespace arena
