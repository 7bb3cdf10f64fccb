// Makes the calls that an input asks for on real pools and on their shadows, and compares. Each
// operation predicts its violations, makes the real call, and checks what came of it. A call that
// must stop the program is left out, unless there is a safe way out of it. With debug off, so is
// one whose harm a pool cannot see.
//
//   model.cpp       from bytes to calls, and what all calls share
//   creating.cpp    the calls that make handles and objects
//   destroying.cpp  those that end them
//   access.cpp      those that reach them
//   refs.cpp        Refs, and their collection
//   storage.cpp     what happens to a whole pool
//   callbacks.cpp   what the pools call in return: objects, the allocator, the violation handler
//   audit.cpp       what must hold between any two calls
#pragma once

#include <deque>
#include <set>

#include "model/memory.hpp"
#include "model/shadow.hpp"
#include "tenure/fuzz.hpp"
#include "tenure/handle_map.hpp"
#include "tenure/timeline.hpp"

namespace tenure::model {

using fuzz::require;

struct Pair {
  std::unique_ptr<Subject> owner;
  Subject* real = nullptr;  // still there while `owner` is destroying it
  std::optional<Shadow> shadow;
  std::size_t capacity = 0;  // when it was last looked at

  // A value's use count shows whether the map has it, and only once.
  using Note = std::shared_ptr<const Handle<void>>;
  HandleMap<Handle<void>, Note> side_data;
  std::map<Handle<void>, Note> notes;  // its shadow
};

// A call into a pool that has not returned.
struct Call {
  bool builds() const { return verb <= Verb::create_at; }
  bool may_replace_array() const { return verb >= Verb::create && verb <= Verb::sort; }
  bool sweeps() const { return verb == Verb::clear || verb == Verb::teardown; }
  // Whether a lack of room is no violation.
  bool only_tries() const {
    return verb == Verb::try_create || verb == Verb::try_allocate || verb == Verb::create_at ||
           verb == Verb::shrink_to_fit;
  }

  Pair& pool;
  Verb verb;
  Site site;
  bool handler_throws = false;
  Object* target = nullptr;
  Bits handle = 0;                            // of a construct or create_at
  std::uint64_t owners_before = 0;            // of the slot that a create_at has claimed
  std::uint64_t completed = 0;                // of a flush
  std::vector<Fault> due = {};                // violations that it has yet to raise
  std::optional<std::string> pool_name = {};  // in those, if it is not that of `pool`
  bool defers = false;                        // it must leave every object where it is
  bool parallel = false;                      // so that destructors may only drop Refs

  // A remnant is what a move has left behind.
  enum class Running : std::uint8_t { nothing, constructor, destructor, remnant };
  Running running = Running::nothing;
  Object* departed = nullptr;  // whose place in a packed pool is being filled
  std::size_t destructed = 0;
  std::size_t remnants = 0;  // that have yet to be destructed
  bool mid_sweep = true;     // what it destructed last, if anything, did not wait for a flush
  bool starved = false;      // the allocator has refused it
  bool throwing = false;     // something that it called has thrown
  std::size_t raised_under_lease = 0;  // destroy-under-lease, less those accounted for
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
  using Operation = void (Model::*)(Pair&);
  using Running = Call::Running;

  // A lease or a span that stays open.
  struct Held {
    std::unique_ptr<Loan> loan;
    Pair* pool;
    Site site;
    Object* object;  // null for a span
    std::vector<Object*> spanned;
  };

  struct HeldRef {
    std::unique_ptr<Reference> real;
    Object* object;  // null if it was reset
    Pair* pool;      // null if that is gone too
    std::string pool_name;
    const Object* holder = nullptr;  // whose destructor drops it
  };

  // model.cpp
  static std::vector<Operation> operations_of(const Kind& kind);
  void step();
  void operate();
  void repeat(Pair& pool);
  void nest(Call& call, Running running, unsigned steps);
  bool may_nest() const;
  Call begin(Pair& pool, Verb verb, const char* name);
  void foresee_change(Call& call) const;
  bool foresee_relocation(Call& call) const;
  bool may_try_to_grow(Call& call, bool must_move) const;
  bool perform(Call& call, const std::function<void()>& real_call);
  static void expect_stop(const Call& call, ViolationKind kind,
                          const std::function<void()>& real_call);
  bool flag() { return input_.up_to(1) != 0; }
  Site site(const char* name) const;
  Bits choose_handle(const Pair& pool);
  Fence choose_fence();
  std::optional<Range> choose_range(bool wanted);
  Temper choose_temper();
  Settings choose_settings(const Pair& pool);
  std::string spell(Bits handle) const;
  __attribute__((format(printf, 3, 4))) void list(const Pair& pool, const char* format, ...) const;

  // creating.cpp
  void create(Pair& pool);
  void allocate(Pair& pool);
  void construct(Pair& pool);
  void create_at(Pair& pool);
  void make(Pair& pool, Verb verb, Bits handle);
  bool must_move(const Call& call) const;
  static bool has_room(const Call& call);
  void born(Call& call, Made made);
  void check_issue(const Shadow& shadow, Bits handle);

  // destroying.cpp
  void destroy(Pair& pool);
  void erase_if(Pair& pool);
  void flush(Pair& pool);
  void clear(Pair& pool);
  bool foresee_destroy(Call& call, Bits handle) const;
  bool foresee_packing(Call& call, const Object* dying) const;
  std::optional<Fault> misuse(const Pair& pool, Bits handle, bool leasing) const;
  static void conclude_destroy(Call& call, std::uint64_t fence);
  static void kill_all(Call& call);
  void finish_sweep(Pair& pool) const;
  static void finish_departure(Call& call);
  static void expect_destructed(Call& call, Object& object);

  // access.cpp
  void lease(Pair& pool);
  void use_loan(Call& call, Object* object, std::unique_ptr<Loan> loan, bool wants_to_hold);
  bool may_hold(const Pair& pool) const;
  void end_lease(Pair& pool);
  void end_lease_at(std::size_t position);
  void end_leases(const Pair& pool);
  void get(Pair& pool);
  void each(Pair& pool);
  void span(Pair& pool);
  std::vector<Sight> layout(Pair& pool) const;
  std::map<Bits, std::size_t> places_of_live(Pair& pool) const;
  void remark(Pair& pool);
  void use_side_data(Pair& pool);
  void write_after_destroy(Pair& pool);

  // refs.cpp
  void lock(Pair& pool);
  void copy_ref(Pair& pool);
  void drop_ref(Pair& pool);
  void use_ref(Pair& pool);
  void find(Pair& pool);
  void collect(Pair& pool);
  std::size_t choose_ref();
  void add_ref(Pair& pool, Object& object, std::unique_ptr<Reference> real);
  static void let_go(HeldRef& ref);
  void drop_refs_of(const Object& holder);
  static void notice_collected_leases(Call& call);

  // storage.cpp
  void reserve(Pair& pool);
  void shrink_to_fit(Pair& pool);
  void sort(Pair& pool);
  void starve(Pair& pool);
  void move(Pair& pool);
  void replace(Pair& pool);
  void reload(Pair& pool);
  void compare_with_copy(Pair& pool, std::span<const std::byte> bytes);
  void open(Pair& pool, const Settings& settings);
  void tear_down(Pair& pool, const std::function<void()>& real_call);

  // callbacks.cpp
  void constructing(std::size_t id) override;
  void constructing(Call& call, Object& object);
  void relocating(std::size_t id) override;
  void destructing(std::size_t id) override;
  static bool is_due(const Call& call, const Object& object);
  bool refuses(std::size_t bytes);
  void on_violation(const Violation& violation);
  static std::vector<Fault> possible_faults(const Call& call);
  void throw_through(Call& call, const char* who) const;

  // audit.cpp
  void audit(Pair& pool);
  void check_counts(Pair& pool) const;
  void check_poison(Pair& pool) const;
  void check_refs() const;
  void check_tracker() const;
  void check_object(Pair& pool, const Object& object, const Payload* found) const;
  void check_peek(Pair& pool, const Object& object) const;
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
  bool inside(const Pair& pool, Running running) const {
    return inside(pool, [&](const Call& call) { return call.running == running; });
  }
  bool is_sweeping(const Pair& pool) const {
    return inside(pool, [](const Call& call) { return call.sweeps(); });
  }
  // Whether a constructor or destructor of one of its objects is running.
  bool is_busy(const Pair& pool) const {
    return inside(pool, [](const Call& call) { return call.running != Running::nothing; });
  }

  fuzz::Input& input_;
  const Kind& kind_;
  const std::vector<Operation> operations_;
  Scope scope_{"input"};
  Heap heap_;
  std::deque<Object> objects_;
  std::array<Pair, 2> pools_;
  std::vector<Held> held_;
  std::vector<HeldRef> refs_;
  std::vector<Call*> calls_;         // the innermost last
  std::set<Bits> unseeded_handles_;  // of all the pools that there have been
  std::map<std::pair<std::string, std::uint64_t>, Bits> first_generations_;  // by name and seed
  // While pools are saved and loaded, objects only count how many of them have been added.
  std::optional<std::ptrdiff_t> copies_;
  unsigned steps_ = 0;
  unsigned depth_ = 0;
  unsigned destructors_ = 0;  // that are running
  unsigned refusal_in_ = 0;   // allocations from now, or 0 for never
  bool refusal_throws_ = false;
};

}  // namespace tenure::model
