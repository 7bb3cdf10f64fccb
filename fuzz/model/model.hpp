// Makes the calls that an input asks for on real pools and on their shadows, and compares.
//
//   operations.cpp  the calls, and what each must do
//   callbacks.cpp   what the pools call in return: objects, the allocator, the violation handler
//   audit.cpp       what must hold between any two calls
//   model.cpp       from bytes to calls
#pragma once

#include <deque>
#include <set>

#include "model/memory.hpp"
#include "model/shadow.hpp"
#include "tenure/fuzz.hpp"
#include "tenure/timeline.hpp"

namespace tenure::model {

using fuzz::require;

struct Pair {
  std::unique_ptr<Subject> owner;
  Subject* real = nullptr;  // still there while `owner` is destroying it
  std::optional<Shadow> shadow;
  std::size_t capacity = 0;  // when it was last looked at
};

enum class Verb : std::uint8_t {
  create,
  try_create,
  reserve,
  destroy,
  destroy_later,
  flush,
  clear,
  teardown,
  lease,
};

// A call into a pool that has not returned.
struct Call {
  bool may_grow() const { return verb <= Verb::reserve; }
  bool sweeps() const { return verb == Verb::clear || verb == Verb::teardown; }

  Pair& pool;
  Verb verb;
  Site site;
  bool handler_throws = false;
  Object* target = nullptr;
  std::uint64_t completed = 0;  // of a flush
  std::vector<Fault> due = {};  // violations that it has yet to raise

  enum class Running : std::uint8_t { nothing, constructor, destructor, growth_destructor };
  Running running = Running::nothing;
  std::size_t destructed = 0;
  std::size_t spare_copies = 0;  // that growth has made and not yet destructed
  bool starved = false;          // the allocator has refused it
  bool throwing = false;         // something that it called has thrown
  bool raised_exhaustion = false;
  bool raised_scribble = false;
};

// What the model throws through the pools.
struct Thrown {};

class Model final : Hooks {
 public:
  explicit Model(fuzz::Input& input);
  void run();

 private:
  // model.cpp
  void step();
  void operate();
  void repeat(Pair& pool);
  void nest(Call& call, Call::Running running, unsigned steps);
  bool may_nest() const;
  bool flag() { return input_.up_to(1) != 0; }
  Site site(const char* name) const;
  Bits choose_handle(const Pair& pool);
  Fence choose_fence();
  Temper choose_temper();
  Settings choose_settings(const Pair& pool);
  std::string spell(Bits handle) const;
  __attribute__((format(printf, 3, 4))) void list(const Pair& pool, const char* format, ...) const;

  // operations.cpp
  void create(Pair& pool);
  void reserve(Pair& pool);
  void destroy(Pair& pool);
  void flush(Pair& pool);
  void clear(Pair& pool);
  void replace(Pair& pool);
  void move(Pair& pool);
  void lease(Pair& pool);
  void end_lease(Pair& pool);
  void get(Pair& pool);
  void each(Pair& pool);
  void remark(Pair& pool);
  void starve(Pair& pool);
  void write_after_destroy(Pair& pool);

  Call begin(Pair& pool, Verb verb, const char* name);
  bool may_try_to_grow(Call& call, bool must_move);
  bool perform(Call& call, const std::function<void()>& real_call);
  void born(Call& call, Bits handle);
  void end_lease_at(std::size_t position);
  void open(Pair& pool, const Settings& settings);
  void tear_down(Pair& pool, const std::function<void()>& real_call);
  void finish_sweep(Pair& pool) const;
  static void kill_all(Call& call);
  static void expect_destructed(Call& call, Object& object);

  // callbacks.cpp
  void constructing(std::size_t id) override;
  void constructing(Call& call, Object& object);
  void relocating(std::size_t id) override;
  void destructing(std::size_t id) override;
  bool refuses(std::size_t bytes);
  void on_violation(const Violation& violation);
  static std::vector<Fault> possible_faults(const Call& call);
  void throw_through(Call& call, const char* who) const;

  // audit.cpp
  void audit(Pair& pool);
  void check_counts(Pair& pool) const;
  void check_poison(Pair& pool) const;
  void check_tracker() const;
  void check_object(Pair& pool, const Object& object, const Payload* found) const;
  static void notice_growth(Pair& pool);

  template <class Test>
  bool inside(const Pair& pool, Test test) const {
    for (const Call* call : calls_) {
      if (&call->pool == &pool && test(*call)) return true;
    }
    return false;
  }
  bool inside(const Pair& pool, Verb verb) const {
    return inside(pool, [&](const Call& call) { return call.verb == verb; });
  }
  bool inside(const Pair& pool, Call::Running running) const {
    return inside(pool, [&](const Call& call) { return call.running == running; });
  }

  struct Held {
    Lease<const Payload> lease;
    Pair* pool;
    Object* object;
    Site site;
  };

  fuzz::Input& input_;
  const Kind& kind_;
  Scope scope_{"input"};
  Heap heap_;
  std::deque<Object> objects_;
  std::array<Pair, 2> pools_;
  std::vector<Held> held_;
  std::vector<Call*> calls_;         // the innermost last
  std::set<Bits> unseeded_handles_;  // of all the pools that there have been
  std::map<std::pair<std::string, std::uint64_t>, Bits> first_generations_;  // by name and seed
  unsigned steps_ = 0;
  unsigned depth_ = 0;
  unsigned destructors_ = 0;  // that are running
  unsigned refusal_in_ = 0;   // allocations from now, or 0 for never
  bool refusal_throws_ = false;
};

}  // namespace tenure::model
