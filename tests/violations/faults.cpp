// One small fault for each argument. The comments mark the lines that the tests expect to be named.
#include <atomic>
#include <deque>
#include <semaphore>
#include <thread>

#include "support/programs.hpp"
#include "tenure/concurrent_pool.hpp"
#include "tenure/dense_pool.hpp"
#include "tenure/pool.hpp"
#include "tenure/shared_pool.hpp"

namespace {

// Runs what it is given, in its constructor and its destructor.
struct Enemy {
  using Action = void (*)();

  explicit Enemy(Action at_birth = nullptr, Action then = nullptr) : at_death(then) {
    if (at_birth != nullptr) at_birth();
  }
  Enemy(const Enemy& other) = default;
  ~Enemy() {
    if (at_death != nullptr) at_death();
  }

  Action at_death;
  int health = 100;
};

using Handle = tenure::Handle<Enemy>;

tenure::Pool<Enemy> enemies{"enemies"};

template <class Number>
void show(const char* what, Number number) {
  std::printf("%s=%d ", what, static_cast<int>(number));
  std::fflush(stdout);
}

Handle spawn() {
  return enemies.create();  // spawn
}

void wrapper(Handle handle, tenure::Site site = tenure::Site::current()) {
  enemies.destroy(handle, site);
}

void attack(Handle target) {
  enemies.lease(target)->health = 0;  // null: lease
}

PROGRAM(null_handle) {
  attack({});  // null: caller
}

PROGRAM(stale_handle) {
  const Handle old = spawn();  // stale: caller
  wrapper(old);                // stale: destroy
  enemies.create();            // stale: new owner
  enemies.lease(old);          // stale: lease
}

PROGRAM(expired_history) {
  const Handle old = spawn();
  enemies.destroy(old);
  enemies.destroy(enemies.create());
  enemies.lease(old);  // expired
}

PROGRAM(stale_after_flush) {
  const Handle old = spawn();
  enemies.describe(old, "boss");
  enemies.destroy_later(old);  // deferred: request
  enemies.flush();
  enemies.lease(old);
}

PROGRAM(double_destroy) {
  const Handle old = spawn();
  enemies.clear();                                                    // double: first
  for (int i = 0; i < 3; ++i) show("destroy", enemies.destroy(old));  // double: second
  show("later", enemies.destroy_later(old));                          // double: third
}

PROGRAM(double_destroy_inside_clear) {
  static tenure::FixedPool<Enemy> fixed{"enemies", 2};
  fixed.create();
  fixed.create(nullptr, [] {
    const Handle brief = fixed.create();  // takes the slot that clear() has just emptied
    fixed.destroy(brief);
    fixed.destroy(brief);  // inside clear
  });
  fixed.clear();
}

PROGRAM(foreign_handle) {
  tenure::Pool<Enemy> others{"other world"};
  const Handle alien = others.create();
  spawn();
  show("destroy", enemies.destroy(alien));  // foreign: destroy
  show("size", enemies.size());
  enemies.lease(alien);  // foreign: lease
}

PROGRAM(handle_of_an_earlier_pool) {
  const Handle old = spawn();
  enemies = tenure::Pool<Enemy>{"enemies"};
  spawn();
  enemies.lease(old);
}

PROGRAM(forged_handle) { enemies.lease(Handle::from_bits(0xdeadbeefdeadbeef)); }

PROGRAM(relocation_under_lease) {
  enemies.reserve(3);
  const Handle first = enemies.create();  // relocation: leased object
  tenure::Lease<const Enemy> elsewhere;
  std::thread([&] {
    elsewhere = enemies.peek(first);  // relocation: peek
  }).join();
  const auto lease = enemies.lease(first);  // relocation: lease
  const auto range = enemies.each();        // relocation: each
  while (true) {
    spawn();  // relocation: caller
    show("size", enemies.size());
  }
}

PROGRAM(relocation_in_constructor) {
  enemies.create([] { spawn(); });  // constructor: outer
}

PROGRAM(relocation_in_destructor) {
  enemies.destroy(enemies.create(nullptr, [] { spawn(); }));  // destructor: outer
}

PROGRAM(change_during_growth) {
  static Handle victim;
  enemies.reserve(2);
  victim = spawn();
  enemies.create(nullptr, [] {
    enemies.destroy(victim);  // growth: inner
  });
  enemies.reserve(100);  // growth: outer
}

PROGRAM(destroy_under_lease) {
  const Handle handle = enemies.create(nullptr, [] { show("destructed", 1); });  // leased: create
  {
    const auto lease = enemies.try_lease(handle);  // leased: lease
    show("destroy", enemies.destroy(handle));      // leased: destroy
    show("contains", enemies.contains(handle));
    show("health", lease->health);
    show("flush", enemies.flush());  // leased: flush
  }
  show("flush", enemies.flush());
}

PROGRAM(clear_under_one_of_many_leases) {
  std::deque<tenure::Lease<Enemy>> leases;
  for (int i = 0; i < 100; ++i) spawn();
  for (const Handle handle : enemies.handles()) {
    leases.push_back(enemies.lease(handle));  // many: lease
  }
  while (leases.size() > 1) leases.pop_front();
  enemies.clear();  // many: clear
  show("waiting", enemies.stats().waiting);
}

void play_level() {
  tenure::Lease<Enemy> lease;
  tenure::Pool<Enemy> local{"local"};
  const Handle handle = local.create();  // teardown: create
  lease = local.lease(handle);           // teardown: lease
}

PROGRAM(pool_dies_under_lease) {
  play_level();  // teardown: caller
}

PROGRAM(pool_exhausted) {
  tenure::FixedPool<int, tenure::BasicHandle<int, 8, 2>> voices{"voices", 6};
  for (int i = 0; i < 3; ++i) voices.destroy(voices.create());
  voices.create();                              // exhausted: few
  for (int i = 0; i < 4; ++i) voices.create();  // exhausted: many
  show("handle", voices.create().bits());       // exhausted: create
}

// One thread is held inside create() until the other has been through destroy().
PROGRAM(data_race) {
  static std::binary_semaphore entered{0};
  static std::binary_semaphore done{0};
  const Handle victim = spawn();
  std::thread other([] {
    const Enemy::Action pause = [] {
      entered.release();
      done.acquire();
    };
    enemies.create(pause);  // race: other
  });
  entered.acquire();
  show("destroy", enemies.destroy(victim));  // race: destroy
  done.release();
  other.join();
}

// Nothing keeps the threads apart but the tracker. The first constructor waits for a race, as the
// very first call of a second thread may go unseen beside one that has long had the pool to itself.
PROGRAM(sustained_data_race) {
  static std::atomic<int> races = 0;
  struct Job {
    Job() {
      while (races == 0) std::this_thread::yield();
    }
  };
  static tenure::FixedPool<Job> jobs{"jobs", 16};
  tenure::set_violation_handler({[](const tenure::Violation& violation, void* /*user*/) {
    REQUIRE(violation.kind == tenure::ViolationKind::data_race);
    ++races;
  }});
  const auto work = [] {
    while (races < 20) jobs.destroy(jobs.create());
  };
  std::thread other(work);
  work();
  other.join();
  show("size", jobs.size());
}

PROGRAM(write_after_destroy) {
  const Handle handle = spawn();
  volatile int* escaped = &enemies.lease(handle)->health;
  enemies.destroy(handle);  // write: destroy
  *escaped = 0;
  enemies.create();  // write: reuse
  show("size", enemies.size());
}

PROGRAM(unconstructed_handle) {
  const Handle handle = enemies.allocate();  // unconstructed: allocate
  enemies.lease(handle);                     // unconstructed: lease
}

PROGRAM(packed_pool_moves_under_lease) {
  tenure::DensePool<int> packed{"packed"};
  const auto first = packed.create(1);
  packed.create(2);
  {
    const auto span = packed.span();         // packed: span
    show("destroy", packed.destroy(first));  // packed: destroy
    show("contains", packed.contains(first));
    packed.sort([](int a, int b) { return a > b; });  // packed: sort
    show("flush", packed.flush());                    // packed: flush
    show("front", span[0]);
  }
  show("flush", packed.flush());
  show("front", packed.span()[0]);
}

PROGRAM(flush_under_lease) {
  tenure::ConcurrentPool<int> jobs{"jobs", 4};
  const auto job = jobs.create();  // flush: create
  tenure::Lease<int> lease;
  std::thread([&] {
    lease = jobs.lease(job);  // flush: lease
    jobs.destroy_later(job);  // flush: request
  }).join();
  show("flush", jobs.flush());  // flush: flush
  lease.reset();
  show("flush", jobs.flush());
}

PROGRAM(empty_ref) {
  tenure::SharedPool<Enemy> shared{"shared"};
  tenure::Ref<Enemy> ref = shared.create();  // ref: create
  const std::string_view how = arguments[0];
  if (how == "reset") ref.reset();
  if (how == "destroyed") shared.destroy(ref.handle());  // ref: destroy
  if (how == "orphaned") shared = {};
  ref->health = 0;  // ref: use
}

PROGRAM(collected) {
  tenure::SharedPool<Enemy> shared{"shared"};
  const Handle weak = shared.create().handle();  // collected: create
  shared.collect();                              // collected: collect
  shared.lease(weak);
}

}  // namespace

int main(int /*count*/, char** arguments) { return tenure::test::Program::run(arguments); }
