// Fuzzing a system of your own: the example game's world.
#include <tenure/fuzz.hpp>

#include "world.hpp"

TENURE_FUZZ_TARGET(input) {
  arena::World world(input.number("seed", 0U, 255U), /*repaired=*/true);
  tenure::fuzz::Handles enemies(input, "enemy", world.enemies());
  tenure::fuzz::Handles bullets(input, "bullet", world.bullets());

  const auto spawn = [&] {
    const auto kind = static_cast<arena::Kind>(input.number("kind", 0, 3));
    const arena::Vec position{static_cast<float>(input.number("x", 0, arena::kWidth)),
                              static_cast<float>(input.number("y", 0, arena::kHeight))};
    enemies.add(world.spawn(kind, position));
  };
  const auto damage = [&] {
    const arena::EnemyHandle enemy = enemies.any();
    world.damage(enemy, input.number("amount", -1, 5));
  };
  const auto retarget = [&] {
    const arena::BulletHandle bullet = bullets.any();
    world.retarget(bullet, enemies.any());
  };
  const auto play = [&] {
    const arena::Input controls{{static_cast<float>(input.number("right", -1, 1)),
                                 static_cast<float>(input.number("down", -1, 1))},
                                input.number("fire", false, true)};
    for (int frames = input.number("frames", 1, 60); frames > 0; --frames) world.step(controls);
  };
  const auto check = [&] {
    const arena::EnemyHandle nearest = world.nearest_enemy(arena::kCentre);
    tenure::fuzz::require(!nearest || world.enemies().peek(nearest)->health > 0,
                          "an enemy in play has some health");
  };

  input.run({{"spawn", spawn},
             {"damage", damage},
             {"fire", [&] { bullets.add(world.fire(enemies.any())); }},
             {"retarget", retarget},
             {"play", play},
             {"next_level", [&] { world.next_level(); }}},
            check);
}
