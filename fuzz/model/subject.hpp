// A container under test, with its types erased. The model knows containers only through this.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tenure/lease.hpp"
#include "tenure/pool_options.hpp"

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

struct Settings {
  std::string name;
  std::size_t capacity = 0;  // of a container that does not grow
  PoolOptions options;
};

enum class Access : std::uint8_t { lease, try_lease, peek };
enum class Remark : std::uint8_t { describe, keep, expect_destroyed };

struct SlotRange {
  std::size_t first, last;
};

// `constant` chooses a call's const form.
class Subject {
 public:
  using Visit = std::function<bool(Bits, const Payload&)>;  // false leaves the loop

  virtual ~Subject() = default;

  virtual Bits create(bool trying, Hooks& hooks, std::size_t id, Payload payload, Site site) = 0;
  virtual bool destroy(Bits handle, Site site) = 0;
  virtual bool destroy_later(Bits handle, Fence fence, Site site) = 0;
  virtual std::size_t flush(Fence completed, Site site) = 0;
  virtual void clear(Site site) = 0;
  virtual void reserve(std::size_t count, Site site) = 0;

  virtual bool contains(Bits handle) const = 0;
  virtual Lease<const Payload> lease(Access access, bool constant, Bits handle, Site site) = 0;
  virtual const Payload* get(bool constant, Bits handle) = 0;
  virtual void each(bool constant, std::optional<SlotRange> range, Site site,
                    const Visit& visit) = 0;
  virtual std::vector<Bits> handles() const = 0;
  virtual void remark(Remark remark, Bits handle) = 0;

  virtual std::size_t size() const = 0;
  virtual std::size_t capacity() const = 0;
  virtual PoolStats stats() const = 0;

  // Moves the container elsewhere, calls `meanwhile`, and moves it back.
  virtual void move_away(const std::function<void()>& meanwhile) = 0;
  // Assigns a new, empty container to this one.
  virtual void assign(const Settings& settings) = 0;
};

// What the contract promises differently from one kind of container to the next.
struct Kind {
  const char* name;
  std::unique_ptr<Subject> (*make)(const Settings& settings);
  unsigned index_bits, generation_bits;
  Bits all_bits;  // that a handle can hold, spare ones included
  std::size_t object_size, object_alignment;
  bool grows;      // and moves its objects to do so; the others have get()
  bool has_hooks;  // or else its objects are trivial
  bool may_throw;  // from an object's copy constructor and destructor
};

std::span<const Kind> kinds();

}  // namespace tenure::model
