// A capture in memory. Every index in one is in range, and no tick is after `end`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "capture/format.hpp"

namespace tenure::capture {

struct Object {
  bool has(ObjectFlag flag) const { return (flags & flag) != 0; }

  std::uint32_t stack;
  std::uint32_t note;  // 0 is an empty one
  std::uint32_t ties;  // 0, unless it has kCounted or kWaiting
  Tick born, used;
  Tick died;            // with kDead; otherwise the end
  std::uint16_t scope;  // 0 is none
  std::uint8_t flags;
  std::uint8_t use_gap;    // a bucket: from the use before the last to `used`
  std::uint8_t visit_gap;  // a bucket, or kNever: from the last visit by each() to `died`
};

struct Note {
  std::string label;
  std::uint64_t bytes = 0;
  std::optional<Tick> due;  // when expect_destroyed() was called
};

struct Ties {
  // With kCounted.
  Tick released = 0;   // when a reference to it was last dropped, or else its birth
  Tick forgotten = 0;  // the same, for those that the capture lacks; or 0
  // With kWaiting.
  std::uint32_t request = 0;  // the site of destroy_later()
  Tick flushed = 0;           // or the end
};

// A counted reference.
struct Holder {
  std::uint32_t path;
  std::uint32_t target;                // an object
  std::optional<std::uint32_t> owner;  // the object that it lies in
  Tick born;
  Tick dropped;   // or the end
  bool inferred;  // its owner is only known by the destructor that dropped it
};

// A place in the program, and the calls that led to it.
struct Path {
  std::uint32_t site = 0;
  std::vector<Frame> frames;
};

// How promptly one chore has been done in a pool.
struct Service {
  Tick first = 0, last = 0;
  std::uint64_t occasions = 0;                 // the ticks in which it was done for any object
  Tick longest_earlier = 0, longest_last = 0;  // of the waits that ended before `last`, and in it
};

// What has become of all the objects from one place.
struct History {
  Tick first_birth = 0, last_birth = 0;
  std::uint64_t occasions = 0;  // the ticks in which any was created
  Spans live{};                 // each covers Capture::span_ticks
  Histogram lifetimes{};
  Histogram idle_at_death{};
  Histogram scope_lags{};  // from the end of an object's scope to its death; 0 if it died in time
};

struct Stack : Path {
  std::uint32_t pool = 0;
  std::uint64_t bytes = 0;  // in a foreign pool: of each object that has no note
  History history;
  Tick holders_forgotten = 0;  // as Ties::forgotten, for all of its objects
};

// Pools of one name may have several of these.
struct Pool {
  bool has(PoolFlag flag) const { return (flags & flag) != 0; }

  std::string name;
  std::uint32_t flags = 0;
  std::uint64_t unknown_ids = 0;
  std::uint64_t object_size = 0, created = 0, peak = 0;

  // About the latest pool of its kind: when it began, `created` at that time, and the most objects
  // that it can hold at once and in all. 0 is no limit.
  Tick since = 0;
  std::uint64_t created_before = 0, limit = 0, handles = 0;

  std::array<Service, kChores> services{};
};

struct Site {
  std::string file, function;
  std::uint32_t line = 0;  // 0 if the site is unknown
};

struct Module {
  std::string path, build_id;
};

struct Scope {
  std::string name;
  Tick began = 0;
  std::optional<Tick> ended;
};

struct Mark {
  std::string name;
  Tick tick = 0;
};

struct Violation {
  std::string kind, pool;
  std::uint32_t site = 0;
  std::uint64_t count = 0;
  std::string message;
};

struct LongLease {
  std::string pool;
  std::uint32_t site = 0;
  Tick ticks = 0;
};

struct Capture {
  // From the start of the program.
  double seconds_at(Tick tick) const;
  double seconds_between(Tick from, Tick to) const { return seconds_at(to) - seconds_at(from); }
  std::size_t span_of(Tick tick) const {
    return std::min(tick, end - (end != 0 ? 1 : 0)) / span_ticks;
  }
  std::size_t spans() const { return span_of(end) + 1; }

  std::string program;
  Ending ending = Ending::checkpoint;
  double seconds = 0;
  Tick end = 0;
  Tick span_ticks = 1;
  bool counts_frames = false;
  std::vector<std::pair<Tick, double>> frame_times = {{0, 0}};  // rising in both

  std::vector<Object> objects;
  std::vector<Note> notes = {{}};
  std::vector<Ties> ties = {{}};
  std::vector<Holder> holders;  // in order of target, and the oldest first
  std::vector<Stack> stacks;
  std::vector<Path> paths;  // of holders
  std::vector<Pool> pools;
  std::vector<Site> sites;
  std::vector<Module> modules;
  std::vector<Scope> scopes;
  std::vector<Mark> marks;
  std::vector<Violation> violations;
  std::vector<LongLease> long_leases;
};

inline double Capture::seconds_at(Tick tick) const {
  if (!counts_frames) return tick * kSecondsPerTick;
  const auto after =
      std::ranges::upper_bound(frame_times, tick, {}, &std::pair<Tick, double>::first);
  const auto [from, began] = after[-1];
  if (after == frame_times.end()) return began;
  return began + (after->second - began) * (tick - from) / (after->first - from);
}

}  // namespace tenure::capture
