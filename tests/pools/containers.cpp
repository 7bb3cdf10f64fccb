#include "containers.hpp"

#include <stdexcept>

#include "tenure/concurrent_pool.hpp"
#include "tenure/dense_pool.hpp"
#include "tenure/pool.hpp"
#include "tenure/save.hpp"
#include "tenure/shared_pool.hpp"
#include "tenure/violation.hpp"

namespace tenure::test {
namespace {

// An Actor, and a column of one byte beside it.
using Columns = ColumnPool<Id, Actor, char>;

// A SharedPool's objects lose their Ref at once, and live on because nothing collects them.
Id id_of(Id id) { return id; }
Id id_of(const Ref<Actor, Id>& ref) { return ref.handle(); }

template <class Held>
Leased hold(Held held) {
  if (!held) return nullptr;
  const auto owner = std::make_shared<Held>(std::move(held));
  if constexpr (requires { *held; }) {
    return {owner, owner->get()};
  } else {
    return {owner, &owner->template get<0>()};
  }
}

template <class P>
class Adapter final : public Container {
  static constexpr bool kColumns = std::is_same_v<P, Columns>;
  static constexpr bool kSerial = !std::is_same_v<P, ConcurrentPool<Actor, Id>>;
  static constexpr bool kSavable = kSerial && !std::is_same_v<P, SharedPool<Actor, Id>>;

 public:
  explicit Adapter(P&& pool) : pool_(std::move(pool)) {}

  static std::unique_ptr<Container> make(const std::string& name, const PoolOptions& options) {
    if constexpr (requires { P(name, 2 * kSlots, options); }) {
      return std::make_unique<Adapter>(P(name, 2 * kSlots, options));
    } else {
      return std::make_unique<Adapter>(P(name, options));
    }
  }

  Id create(const Script& script) override {
    return build(script, [&](const auto&... values) { return pool_.create(values...); });
  }
  Id try_create(const Script& script) override {
    return build(script, [&](const auto&... values) { return pool_.try_create(values...); });
  }
  bool destroy(Id id) override {
    if constexpr (kSerial) {
      return pool_.destroy(id);
    } else {
      return pool_.destroy_later(id) && pool_.flush(0) != 0;
    }
  }
  bool destroy_later(Id id, std::uint64_t fence) override { return pool_.destroy_later(id, fence); }
  std::size_t flush(std::uint64_t completed) override { return pool_.flush(completed); }
  void clear() override { pool_.clear(); }

  bool contains(Id id) const override { return pool_.contains(id); }
  HandleState state(Id id) const override { return pool_.state(id); }
  Leased lease(Id id) override { return hold(pool_.lease(id)); }
  Leased try_lease(Id id) override { return hold(pool_.try_lease(id)); }
  Leased peek(Id id) const override { return hold(pool_.peek(id)); }
  void each(std::size_t first, std::size_t last,
            const std::function<void(Id, Actor&)>& visit) override {
    if constexpr (kColumns) {
      for (auto [id, actor, byte] : pool_.each(first, last)) visit(id, actor);
    } else {
      for (auto [id, actor] : pool_.each(first, last)) visit(id, actor);
    }
  }
  std::vector<Id> handles() const override {
    const auto snapshot = pool_.handles();
    return {snapshot.begin(), snapshot.end()};
  }
  std::size_t size() const override { return pool_.size(); }
  std::size_t capacity() const override { return pool_.capacity(); }
  PoolStats stats() const override { return pool_.stats(); }
  void annotate(Id id, const char* label) const override {
    pool_.describe(id, label);
    pool_.keep(id);
    pool_.expect_destroyed(id);
  }

  std::unique_ptr<Container> move() override { return std::make_unique<Adapter>(std::move(pool_)); }
  void assign(Container& source) override {
    pool_ = std::move(dynamic_cast<Adapter&>(source).pool_);
  }

  Id allocate() override {
    if constexpr (kSerial) return pool_.allocate();
    lacks();
  }
  Id try_allocate() override {
    if constexpr (kSerial) return pool_.try_allocate();
    lacks();
  }
  Id construct([[maybe_unused]] Id id, [[maybe_unused]] const Script& script) override {
    if constexpr (kSerial) {
      return build(script, [&](const auto&... values) { return pool_.construct(id, values...); });
    }
    lacks();
  }
  Id create_at([[maybe_unused]] Id id, [[maybe_unused]] const Script& script) override {
    if constexpr (kSerial) {
      return build(script, [&](const auto&... values) { return pool_.create_at(id, values...); });
    }
    lacks();
  }
  void reserve([[maybe_unused]] std::size_t count) override {
    if constexpr (kSerial) return pool_.reserve(count);
    lacks();
  }
  void shrink_to_fit() override {
    if constexpr (kSerial) return pool_.shrink_to_fit();
    lacks();
  }

  std::vector<std::byte> save() const override {
    if constexpr (kSavable) {
      std::vector<std::byte> bytes;
      tenure::save(pool_, bytes, [](SaveWriter& out, const Actor& actor, auto... /*byte*/) {
        out.write(actor.number);
      });
      return bytes;
    }
    lacks();
  }
  std::string load([[maybe_unused]] std::span<const std::byte> bytes,
                   [[maybe_unused]] bool rewind) override {
    if constexpr (kSavable) return tenure::load(pool_, bytes, read_one, {rewind}).message();
    lacks();
  }

 private:
  [[noreturn]] static void lacks() { throw std::logic_error("this container has no such call"); }

  template <class Call>
  static Id build(const Script& script, Call call) {
    if constexpr (kColumns) {
      return call(script, 'x');
    } else {
      return id_of(call(script));
    }
  }

  static auto read_one(SaveReader& in) {
    const Script script{in.read<int>()};
    if (script.number < 0) in.fail();
    if constexpr (kColumns) {
      return std::tuple(script, 'x');
    } else {
      return Actor(script);
    }
  }

  P pool_;
};

constexpr Kind kKinds[] = {
    {"Pool", Adapter<Pool<Actor, Id>>::make, true, false},
    {"FixedPool", Adapter<FixedPool<Actor, Id>>::make, false, false},
    {"DensePool", Adapter<DensePool<Actor, Id>>::make, true, true},
    {"ColumnPool", Adapter<Columns>::make, true, true},
    {"SharedPool", Adapter<SharedPool<Actor, Id>>::make, false, false},
    {"ConcurrentPool", Adapter<ConcurrentPool<Actor, Id>>::make, false, false}};

struct Caught {
  std::string message;
};

}  // namespace

const bool kDebug = TENURE_TRACKING != 0;

std::string violation_in(const Action& action) {
  const ViolationHandler previous = set_violation_handler(
      {[](const Violation& violation, void* /*user*/) { throw Caught{violation.message}; }});
  std::string message;
  try {
    action();
  } catch (const Caught& caught) {
    message = caught.message;
  }
  set_violation_handler(previous);
  return message;
}

std::span<const Kind> all_kinds() { return kKinds; }
std::span<const Kind> serial_kinds() { return all_kinds().first(5); }
std::span<const Kind> savable_kinds() { return all_kinds().first(4); }

}  // namespace tenure::test
