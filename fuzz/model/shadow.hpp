// The reference: what one pool should hold, by the documented rules. It does not say which slot an
// object gets, only which it may not get.
#pragma once

#include <array>
#include <map>

#include "model/subject.hpp"
#include "tenure/violation.hpp"

namespace tenure::model {

constexpr bool kDebug = TENURE_TRACKING;

enum class State : std::uint8_t {
  unborn,
  allocated,
  constructing,
  live,
  waiting,  // for a flush
  doomed,   // killed by a clear() or teardown that has yet to destruct it
  destructing,
  husk,  // destructed, but its slot waits for its Refs, or for another object to fill its place
  gone,
};

// What an object's special members do.
struct Temper {
  std::uint8_t constructor_calls = 0, destructor_calls = 0;
  bool constructor_throws = false, copy_throws = false, destructor_throws = false;
};

struct Object {
  bool is_pending() const { return state == State::live && refs == 0; }
  // Whether the tracker counts it.
  bool is_tracked() const {
    return state == State::live || state == State::allocated ||
           (state == State::constructing && promised);
  }

  std::size_t id = 0;
  Temper temper;
  std::uint8_t value = 0;
  State state = State::unborn;
  Bits handle = 0;
  std::uint64_t fence = 0;
  Site created = Site::unknown(), killed = Site::unknown();
  std::vector<Site> leases;
  std::size_t spans = 0, refs = 0;
  bool promised = false;  // its handle came from allocate()
  bool handed_out = false;
  bool kept = false;
  bool swept = false;   // killed by a clear() or teardown that is still running
  bool spared = false;  // a call that is still running has reported that it is leased
};

struct Slot {
  std::uint64_t owners = 0;  // those that create_at() has passed over too
  Object* owner = nullptr;   // until it is gone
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
  std::uint64_t generation_of(Bits handle) const {
    return handle - (index_of(handle) << kind->generation_bits);
  }
  std::uint64_t generations() const;
  // The handle of a slot's owner number `rank`, from 0. It needs `first_generation`.
  Bits handle_of(std::uint64_t index, std::uint64_t rank) const;
  std::uint64_t owners(std::uint64_t index) const;
  bool may_claim(Bits handle) const;

  Slot& slot_of(const Object& object) { return slots[index_of(object.handle)]; }
  Object* issued(Bits handle) const;
  Object* in(State state, Bits handle) const;
  Object* live(Bits handle) const { return in(State::live, handle); }
  std::vector<Object*> those(State state) const;  // in slot order
  std::size_t count(State state) const { return counts_[static_cast<std::size_t>(state)]; }
  // The objects that take up a place, whole or not.
  std::size_t bodies() const;

  std::size_t slot_limit() const;
  std::size_t slots_owned() const;  // those that count towards max_size
  std::size_t slots_taken() const;  // retired ones too
  bool at_max_size() const { return slots_owned() >= settings.options.max_size; }
  bool full() const { return at_max_size() || slots_taken() >= slot_limit(); }
  // Loops and spans too, but for one loop that is at `excused`.
  std::vector<Site> open_leases(const Object* excused = nullptr) const;

  void enter(Object& object, State next);
  // `chosen`: by create_at(), which may pass over generations.
  void give_slot(Object& object, Bits handle, bool chosen);
  void take_slot_back(Object& object, std::uint64_t owners_before);
  void kill(Object& object, State next, Site site, std::uint64_t fence = 0);
  // Frees the slot of a husk, unless it has Refs.
  void release(Object& object);
  void vacate(Object& object);  // it becomes a husk, and is released
  void forget_addresses();

  // What is wrong with leasing, or else destroying, a handle that is not live.
  std::optional<Fault> misuse(Bits handle, bool leasing) const;
  static Fault destroyed_under_lease(const Object& object);

  const Kind* kind;
  Settings settings;
  std::vector<Object*> history;  // every object that was given a handle
  std::map<std::uint64_t, Slot> slots;
  std::vector<Loop> loops;
  std::vector<Site> spans;
  std::uint64_t first_generation = 0;  // until it is known
  std::size_t peak = 0, retired = 0, collections = 0;
  bool trimmed = false;  // so that it may have no memory for its retired slots
  bool mirrors = false;

 private:
  // generations(), if the handle has none of them.
  std::uint64_t rank_of(Bits handle) const;

  std::map<Bits, Object*> issued_;
  std::array<std::size_t, static_cast<std::size_t>(State::gone) + 1> counts_{};
};

}  // namespace tenure::model
