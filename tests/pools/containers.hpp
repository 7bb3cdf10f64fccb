// Every container behind one interface, so that the tests of their common contract are compiled
// once for all of them, and for both modes. Nothing here depends on the mode.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tenure/handle.hpp"
#include "tenure/pool_options.hpp"

namespace tenure::test {

extern const bool kDebug;

using Action = std::function<void()>;

// The message of the violation that ends `action`, or "". No destructor may be the guilty one.
std::string violation_in(const Action& action);

struct Script {
  int number = 0;
  Action at_death = {};
  Action at_birth = {};
};

// Runs its script, in its constructor and its destructor.
class Actor {
 public:
  explicit Actor(const Script& script = {}) : number(script.number), at_death_(script.at_death) {
    if (script.at_birth) script.at_birth();
  }
  Actor(Actor&& other) noexcept
      : number(other.number), at_death_(std::exchange(other.at_death_, {})) {}
  ~Actor() {
    if (at_death_) at_death_();
  }

  int number;

 private:
  Action at_death_;
};

// So small that a test can use up every handle, and try every pattern of bits. Two mean nothing.
using Id = BasicHandle<Actor, 9, 5>;
constexpr std::size_t kSlots = 512;
constexpr std::size_t kGenerations = 31;

// It holds a lease for as long as it lives.
using Leased = std::shared_ptr<const Actor>;

class Container {
 public:
  virtual ~Container() = default;

  virtual Id create(const Script& script) = 0;
  virtual Id try_create(const Script& script) = 0;
  // In a ConcurrentPool, destroy_later() and a flush(0).
  virtual bool destroy(Id id) = 0;
  virtual bool destroy_later(Id id, std::uint64_t fence) = 0;
  virtual std::size_t flush(std::uint64_t completed) = 0;
  virtual void clear() = 0;

  virtual bool contains(Id id) const = 0;
  virtual HandleState state(Id id) const = 0;
  virtual Leased lease(Id id) = 0;
  virtual Leased try_lease(Id id) = 0;
  virtual Leased peek(Id id) const = 0;
  virtual void each(std::size_t first, std::size_t last,
                    const std::function<void(Id, Actor&)>& visit) = 0;
  virtual std::vector<Id> handles() const = 0;
  virtual std::size_t size() const = 0;
  virtual std::size_t capacity() const = 0;
  virtual PoolStats stats() const = 0;
  // describe(), keep() and expect_destroyed().
  virtual void annotate(Id id, const char* label) const = 0;

  // By the move constructor, and by move assignment.
  virtual std::unique_ptr<Container> move() = 0;
  virtual void assign(Container& source) = 0;

  // Not in a ConcurrentPool.
  virtual Id allocate() = 0;
  virtual Id try_allocate() = 0;
  virtual Id construct(Id id, const Script& script) = 0;
  virtual Id create_at(Id id, const Script& script) = 0;
  virtual void reserve(std::size_t count) = 0;
  virtual void shrink_to_fit() = 0;

  // Nor in a SharedPool. load() returns the message of its result, and fails on a negative number.
  virtual std::vector<std::byte> save() const = 0;
  virtual std::string load(std::span<const std::byte> bytes, bool rewind) = 0;
};

struct Kind {
  const char* name;
  std::unique_ptr<Container> (*make)(const std::string& name, const PoolOptions& options);
  bool moves;   // to grow
  bool packed;  // to destroy, too
};

// Every container; those that one thread changes at a time; and those that can be saved.
std::span<const Kind> all_kinds();
std::span<const Kind> serial_kinds();
std::span<const Kind> savable_kinds();

}  // namespace tenure::test
