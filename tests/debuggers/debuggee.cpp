// Leaves handles, leases, refs and pools in every state, for gdb to look at.
#include <tenure/concurrent_pool.hpp>
#include <tenure/dense_pool.hpp>
#include <tenure/pool.hpp>
#include <tenure/shared_pool.hpp>

// NOLINTBEGIN(clang-analyzer-deadcode.DeadStores): gdb reads them
struct Enemy {
  void hit() { --health; }

  int health;
};

struct alignas(32) Wide {
  char letter;
};

using Enemies = tenure::Pool<Enemy>;
using Handle = tenure::Handle<Enemy>;

Handle spawn(Enemies& pool, int health) {
  return pool.create(health);  // spawn
}

__attribute__((always_inline)) inline Handle spawn_boss(Enemies& pool) {
  return spawn(pool, 99);  // spawn_boss
}

tenure::Ref<Enemy> ref_of_a_dead_pool() {
  tenure::SharedPool<Enemy> pool{"gone"};
  return pool.create(1);
}

int main() {
  Enemies enemies{"enemies", {.seed = 1}};
  const Handle expired = spawn(enemies, 1);
  enemies.destroy(expired);
  const Handle replaced = spawn(enemies, 2);  // replaced
  enemies.destroy(replaced);                  // destroy replaced
  const Handle boss = spawn_boss(enemies);    // boss
  enemies.describe(boss, "the \x1b[31mboss");
  const Handle dead = spawn(enemies, 3);  // dead
  const Handle last = spawn(enemies, 4);
  const Handle waiting = spawn(enemies, 5);                     // waiting
  [[maybe_unused]] const Handle promised = enemies.allocate();  // promised
  enemies.destroy_later(waiting);                               // destroy waiting
  enemies.destroy(dead);                                        // destroy dead
  [[maybe_unused]] const Handle null;
  [[maybe_unused]] const Handle forged = Handle::from_bits(~0ULL);

  Enemies unused{"a name that is too long to be kept inside the pool itself"};
  tenure::FixedPool<Wide, tenure::Handle32<Wide>> wide{"wide", 4};
  [[maybe_unused]] const tenure::Handle32<Wide> small[] = {wide.create('a'), wide.create('b')};

  tenure::DensePool<Enemy> dense{"dense"};
  const Handle packed[] = {dense.create(10), dense.create(11), dense.create(12)};  // packed
  dense.destroy(packed[0]);

  tenure::ColumnPool<Enemy, Enemy, float, const char*> columns{"columns"};
  const Handle body = columns.create(Enemy{20}, 0.5F, nullptr);

  tenure::ConcurrentPool<Enemy> jobs{"jobs", 8};
  const Handle job[] = {jobs.create(30), jobs.create(31)};  // jobs
  jobs.destroy_later(job[0]);                               // destroy job

  tenure::SharedPool<Enemy> shared{"shared"};
  tenure::Ref<Enemy> refs[200];
  for (int i = 0; i < 200; ++i) refs[i] = shared.create(i);  // refs
  const tenure::Ref<Enemy> copy = refs[199];
  const Handle weak = refs[1].handle();
  refs[1].reset();
  const tenure::Ref<Enemy> revived = shared.lock(weak);
  shared.destroy(refs[0].handle());  // destroy ref
  const tenure::Ref<Enemy> orphan = ref_of_a_dead_pool();

  const auto lease = enemies.lease(boss);
  const auto no_lease = enemies.try_lease(dead);
  const auto span = dense.span();
  const auto row = columns.lease(body);
  Enemy{1}.hit();              // all is ready
  enemies.lease(last)->hit();  // first step
  enemies.try_lease(last)->hit();
  lease->hit();
  dense.lease(packed[1])->hit();
  shared.lease(weak)->hit();
  copy->hit();
  jobs.lease(job[1])->hit();  // last step
}
// NOLINTEND(clang-analyzer-deadcode.DeadStores)
