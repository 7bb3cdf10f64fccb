// The reference: what one pool should hold, by the documented rules. It does not say which slot or
// generation an object gets, only which it may not get.
#pragma once

#include <array>
#include <map>

#include "model/subject.hpp"
#include "tenure/violation.hpp"

namespace tenure::model {

constexpr bool kDebug = TENURE_TRACKING;

enum class State : std::uint8_t {
  unborn,
  constructing,
  live,
  waiting,  // for a flush
  doomed,   // killed by a clear() or teardown that has yet to destruct it
  destructing,
  gone,
};

// What an object's special members do.
struct Temper {
  std::uint8_t constructor_calls = 0, destructor_calls = 0;
  bool constructor_throws = false, copy_throws = false, destructor_throws = false;
};

struct Object {
  std::size_t id = 0;
  Temper temper;
  std::uint8_t value = 0;
  State state = State::unborn;
  Bits handle = 0;
  std::uint64_t fence = 0;
  Site created = Site::unknown(), killed = Site::unknown();
  std::vector<Site> leases;
  bool handed_out = false;
  bool kept = false;
  bool swept = false;   // killed by a clear() or teardown that is still running
  bool spared = false;  // a call that is still running has reported that it is leased
};

struct Slot {
  std::uint64_t owners = 0;
  Object* owner = nullptr;  // until it has been destructed
  const Object* last_killed = nullptr;
  const Payload* address = nullptr;  // if it has been seen since the array last moved
  bool scribbled = false;
};

// An open each().
struct Loop {
  Site site;
  const Object* visiting;
};

// A violation, and the places that its message must name beside the call itself.
struct Fault {
  ViolationKind kind;
  std::vector<Site> places;
};

class Shadow {
 public:
  Shadow(const Kind& its_kind, Settings its_settings);

  std::uint64_t index_of(Bits handle) const { return handle >> kind->generation_bits; }
  Slot& slot_of(const Object& object) { return slots[index_of(object.handle)]; }
  Object* issued(Bits handle) const;
  Object* live(Bits handle) const;
  std::vector<Object*> those(State state) const;  // in slot order
  std::size_t count(State state) const { return counts_[static_cast<std::size_t>(state)]; }

  std::size_t slot_limit() const;
  std::size_t slots_taken() const;  // retired ones too
  bool at_max_size() const;
  bool full() const { return at_max_size() || slots_taken() >= slot_limit(); }
  std::vector<Site> open_leases() const;  // loops too

  void enter(Object& object, State next);
  void publish(Object& object, Bits handle);
  void kill(Object& object, State next, Site site, std::uint64_t fence = 0);
  void vacate(Object& object);

  // What is wrong with leasing, or else destroying, a handle that is not live.
  std::optional<Fault> misuse(Bits handle, bool leasing) const;
  Fault exhaustion() const;
  static Fault destroyed_under_lease(const Object& object);

  const Kind* kind;
  Settings settings;
  std::vector<Object*> history;  // every object that was given a handle
  std::map<std::uint64_t, Slot> slots;
  std::vector<Loop> loops;
  std::size_t peak = 0, retired = 0;

 private:
  std::map<Bits, Object*> issued_;
  std::array<std::size_t, static_cast<std::size_t>(State::gone) + 1> counts_{};
};

}  // namespace tenure::model
