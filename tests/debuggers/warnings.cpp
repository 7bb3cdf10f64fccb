// Each marked line must draw a warning from the compilers that it names, and no other line may.
#include <string_view>
#include <tenure/concurrent_pool.hpp>
#include <tenure/dense_pool.hpp>
#include <tenure/pool.hpp>
#include <tenure/shared_pool.hpp>

struct Enemy {
  int health;
};
using Handle = tenure::Handle<Enemy>;

void use(const Enemy* enemy);

void drops_a_new_handle(tenure::Pool<Enemy>& pool, tenure::SharedPool<Enemy>& shared,
                        tenure::DensePool<Enemy>& dense, tenure::ConcurrentPool<Enemy>& jobs) {
  pool.create();               // both
  pool.create(1);              // both
  pool.create({.health = 1});  // both
  pool.try_create(1);          // both
  pool.allocate();             // both
  dense.create(1);             // both
  jobs.create(1);              // both
  shared.create(1);            // both
  shared.lock(Handle());       // both
  static_cast<void>(pool.create(1));
}

Enemy* keeps_a_pointer(tenure::Pool<Enemy>& pool, Handle h) {
  Enemy* pointer = pool.lease(h).get();      // clang
  const Enemy* peeked = pool.peek(h).get();  // clang
  Enemy& reference = *pool.lease(h);         // clang
  use(pointer);
  use(peeked);
  use(&reference);
  return pool.try_lease(h).get();  // clang
}

int is_correct(tenure::Pool<Enemy>& pool, Handle h) {
  use(pool.lease(h).get());
  const Enemy copy = *pool.lease(h);
  const auto lease = pool.lease(h);
  const Enemy* pointer = lease.get();
  const auto held_for_its_scope = pool.lease(h);
  return copy.health + pointer->health + pool.lease(h)->health + pool.lease(h).get()->health;
}

const Enemy* borrows_from_its_caller(const tenure::Lease<Enemy>& lease) { return lease.get(); }

std::string_view copies_a_view(tenure::Pool<std::string_view>& pool,
                               tenure::Handle<std::string_view> h) {
  const std::string_view view = *pool.lease(h);
  return view.empty() ? *pool.lease(h) : view;
}
