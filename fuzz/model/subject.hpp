// A container under test, with its types erased. The model knows containers only through this.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tenure/pool_options.hpp"
#include "tenure/site.hpp"

namespace tenure::model {

using Bits = std::uint64_t;  // a handle of any layout
using Fence = std::optional<std::uint64_t>;

// The start of every pooled object.
struct Payload {
  std::uint8_t value;
};

// What the special members of pooled objects call. Each may call back into the pools, and throw.
class Hooks {
 public:
  virtual void constructing(std::size_t id) = 0;
  virtual void relocating(std::size_t id) = 0;
  virtual void destructing(std::size_t id) = 0;

 protected:
  ~Hooks() = default;
};

// What an object is made from.
struct Recipe {
  Hooks& hooks;
  std::size_t id;
  Payload payload;
};

struct Settings {
  std::string name;
  std::size_t capacity = 0;  // of a container that does not grow
  PoolOptions options;
};

// The order matters to the tests in Call.
enum class Verb : std::uint8_t {
  construct,
  create,
  try_create,
  create_at,
  allocate,
  try_allocate,
  reserve,
  shrink_to_fit,
  sort,
  destroy,
  destroy_later,
  flush,
  collect,
  clear,
  teardown,
  lease,
};

enum class Access : std::uint8_t { lease, try_lease, peek };
enum class Remark : std::uint8_t { describe, keep, expect_destroyed };

struct Range {
  std::size_t first, last;
};

// A lease of any kind that is not empty.
class Loan {
 public:
  virtual ~Loan() = default;
  virtual void end() = 0;
  // These two are not for spans.
  virtual const Payload* object() const = 0;
  virtual void write(std::uint8_t value) = 0;
};

// One place of a span.
struct Sight {
  Bits handle;
  const Payload* object;
};

// A Ref.
class Reference {
 public:
  virtual ~Reference() = default;
  virtual std::unique_ptr<Reference> copy() const = 0;
  virtual void assign(const Reference& other) = 0;
  virtual void reset() = 0;
  virtual bool equals(const Reference& other) const = 0;
  virtual Bits handle() const = 0;
  virtual std::unique_ptr<Loan> lease(bool trying, Site site) const = 0;
  virtual const Payload* get(bool by_operators) const = 0;
};

struct Made {
  Bits handle = 0;
  std::unique_ptr<Reference> ref;  // in a counted container
};

struct Stats : PoolStats {
  std::size_t pending = 0, last_collected = 0, collections = 0;
};

// `constant` chooses a call's const form. A call that a container lacks does nothing.
class Subject {
 public:
  using Visit = std::function<bool(Bits, const Payload&)>;  // false leaves the loop
  using Job = std::function<void(std::size_t)>;
  using ParallelFor = std::function<void(std::size_t count, const Job& job)>;

  virtual ~Subject() = default;

  // Any call that makes a handle or an object. Only construct and create_at need `handle`.
  virtual Made make(Verb verb, Bits handle, const Recipe& recipe, Site site) = 0;
  virtual bool destroy(Bits handle, Site site) = 0;
  virtual bool destroy_later(Bits handle, Fence fence, Site site) = 0;
  virtual std::size_t flush(Fence completed, Site site) = 0;
  virtual void clear(Site site) = 0;
  virtual void reserve(std::size_t count, Site site) = 0;
  virtual void shrink_to_fit(Site site) = 0;

  virtual bool contains(Bits handle) const = 0;
  virtual HandleState state(Bits handle) const = 0;
  virtual std::unique_ptr<Loan> lease(Access access, bool constant, Bits handle, Site site) = 0;
  virtual const Payload* get(bool constant, Bits handle) = 0;
  virtual void each(bool constant, std::optional<Range> range, Site site, const Visit& visit) = 0;
  virtual std::vector<Bits> handles() const = 0;
  virtual void remark(Remark remark, Bits handle) = 0;

  virtual std::size_t size() const = 0;
  virtual std::size_t capacity() const = 0;
  virtual Stats stats() const = 0;

  // Moves the container elsewhere, calls `meanwhile`, and moves it back.
  virtual void move_away(const std::function<void()>& meanwhile) = 0;
  // Assigns a new, empty container to this one.
  virtual void assign(const Settings& settings) = 0;
  virtual std::vector<std::byte> save() const = 0;
  virtual bool load(std::span<const std::byte> bytes, Hooks& hooks, bool rewind, Site site) = 0;

  // Packed containers. sort() goes by value.
  virtual std::unique_ptr<Loan> span(bool constant, std::optional<Range> range, Site site,
                                     std::vector<Sight>& sights) = 0;
  virtual void sort(Site site) = 0;
  virtual std::size_t erase_if(const std::function<bool(const Payload&)>& doomed, Site site) = 0;

  // Counted containers. `parallel_for` may be empty.
  virtual std::unique_ptr<Reference> lock(Bits handle, Site site) = 0;
  virtual bool pending(Bits handle) const = 0;
  virtual Bits find(const void* address) const = 0;
  virtual std::size_t collect(std::size_t max_objects, std::int64_t max_nanoseconds,
                              const ParallelFor& parallel_for, Site site) = 0;
};

// What the contract promises differently from one kind of container to the next.
struct Kind {
  const char* name;
  std::unique_ptr<Subject> (*make)(const Settings& settings);
  unsigned index_bits, generation_bits;
  Bits all_bits;  // that a handle can hold, spare ones included
  std::size_t object_size, object_alignment;
  bool grows;
  bool moves;          // to grow; the others have get()
  bool packed;         // so that destroying moves objects too
  bool shares_poison;  // among neighbours, as a column's size is no multiple of 8
  bool counted;
  bool concurrent;
  bool has_hooks;  // or else its objects are trivial
  bool may_throw;  // from an object's copy constructor and destructor
};

std::span<const Kind> kinds();

}  // namespace tenure::model
