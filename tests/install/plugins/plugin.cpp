// Leaks into its host's pool, and has a pool of its own.
#include <tenure/pool.hpp>

namespace {

tenure::Pool<int> sparks{"sparks"};

void SPAWN(tenure::Pool<int>& enemies) { enemies.expect_destroyed(enemies.create()); }

}  // namespace

extern "C" __attribute__((visibility("default"))) void update(tenure::Pool<int>& enemies) {
  sparks.destroy(sparks.create());
  SPAWN(enemies);
}
