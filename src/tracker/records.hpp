// All that the tracker knows, as plain data that never moves and is never freed. The writer reads
// it at any instant and without a lock, so it may find a record in mid-change.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>
#include <string_view>

#include "capture/format.hpp"
#include "tenure/detail/pool_core.hpp"
#include "tracker/series.hpp"
#include "tracker/stable_array.hpp"
#include "tracker/sync.hpp"

namespace tenure::detail {

using SiteId = std::uint16_t;   // 0 is an unknown site
using ScopeId = std::uint16_t;  // 0 is no scope
using StackId = std::uint32_t;  // 0 is no stack
using PathId = std::uint32_t;

// Text that is cut to fit, between two characters of UTF-8.
struct Label {
  void assign(Text text);
  std::string_view view() const { return {bytes, std::min<std::size_t>(size, sizeof bytes)}; }

  std::uint8_t size;
  char bytes[115];
};

// Records hold raw ticks, which start at 1. They follow the time until the first frame(), and
// count frames from there.
struct Clock {
  // A raw tick as captures have it: all that came before the first frame() is frame 0.
  Tick since_start(Tick raw) const { return between(0, raw); }
  Tick between(Tick from, Tick to) const {
    const Tick start = std::max<Tick>(from, base);
    return std::max(start, to) - start;
  }

  Relaxed<Tick> now = 1;
  Relaxed<Tick> base = 1;
  Relaxed<bool> counts_frames = false;
  Relaxed<std::int64_t> started = 0;  // on the steady clock, in microseconds
  FrameTimes frame_times{};
};

// The strings in records are the tracker's own copies: they outlive a plugin that is unloaded.
struct SiteRecord {
  const char* file;
  const char* function;
  std::uint32_t line;
  capture::Frame frame;  // if that is all that is known, or else 0
};

struct ModuleRecord {
  const char* path;
  const char* build_id;     // in hexadecimal
  std::uintptr_t bias = 0;  // where it was last loaded, for a debugger
};

// A place in the program, and the calls that led to it.
struct PathRecord {
  const capture::Frame* frames;
  std::uint16_t depth;
  SiteId site;
};

// How promptly one chore has been done.
struct Service {
  void note(Tick now, Tick wait) {
    if (last != now) {
      if (occasions == 0) first = now;
      occasions = occasions + 1;
      longest_earlier = std::max(longest_earlier.get(), longest_last.get());
      longest_last = 0;
      last = now;
    }
    if (wait > longest_last) longest_last = wait;
  }

  Relaxed<Tick> first, last;
  Relaxed<std::uint32_t> occasions;  // the ticks in which it was done for any object
  // The longest waits that it ended. The last tick is kept apart, as it may be the shutdown.
  Relaxed<Tick> longest_earlier, longest_last;
};

// The totals of the pools that have had one name. A pool has its ledger to itself, and so needs no
// lock, unless many of that name exist at once.
struct Ledger {
  const char* name;
  std::uint32_t id;
  bool resident;
  bool shared;
  bool foreign;              // of a Tracker or an allocator, whose objects have no size in common
  Relaxed<bool> hears_uses;  // if foreign: it has been told of one
  std::atomic<std::uint64_t> unknown;  // if foreign: calls about an id that it did not have
  SpinLock lock;                       // if shared: for this ledger and its stacks
  Relaxed<std::uint32_t> pools;
  Relaxed<std::uint64_t> created, live, peak;
  std::uint64_t object_size;

  // About its latest pool: when it began, `created` at that time, and the most objects that it can
  // hold at once and in all.
  Relaxed<Tick> since;
  Relaxed<std::uint64_t> created_before, limit, handles;
  Relaxed<bool> limits_slots;  // rather than live objects

  std::array<Service, capture::kChores> services;

  char apart[64];  // keeps the counts off the cache line that another thread reads the next id from
};

// What has become of the objects of one ledger that were created through one call stack.
struct StackRecord {
  // Whether many objects that it once had are gone, perhaps in a tidy exit.
  bool has_collapsed() const { return live < peak - peak / 8; }

  Ledger* ledger;
  const capture::Frame* frames;
  std::uint16_t depth;
  SiteId site;
  StackId id;
  Relaxed<std::uint32_t> live, peak;
  Relaxed<Tick> ready_at;  // a tick in which its counts can change with no more ado
  Tick first_birth, last_birth;
  std::uint32_t occasions;  // the ticks in which it created anything
  Tick series_base;         // Clock::base when the series began
  std::uint64_t bytes;      // if foreign: of each object that has no note
  Series series;
  Histogram lifetimes;
  Histogram idle_at_death;
  Histogram scope_lags;  // from the end of an object's scope to its death; 0 if it died in time
  Relaxed<Tick> holders_forgotten;  // the last drop of an old reference whose record is gone
};

// A slot's present owner, or its last one until the slot is used again.
struct ObjectRecord {
  struct Head {
    std::uint32_t stack : 24;  // 0 while there is no object, or it is being replaced
    std::uint32_t flags : 8;   // capture::ObjectFlag
  };
  struct History {
    std::uint32_t dead_stack : 24;  // of the last object that died in this slot
    std::uint32_t visit_gap : 8;    // a bucket: from the visit before the last to `last_event`
  };

  bool has(capture::ObjectFlag flag) const { return (head.get().flags & flag) != 0; }
  bool is_live() const {
    const Head now = head;
    return now.stack != 0 && (now.flags & capture::kDead) == 0;
  }
  void add_flags(std::uint8_t flags) {
    const auto bits = [](Head from) { return std::bit_cast<std::uint32_t>(from); };
    head = std::bit_cast<Head>(bits(head) | bits({0, flags}));
  }

  // Keeping the use before the last lets a report see past a lease made only to clean up.
  void use(Tick now) {
    const Tick last = used;
    if (last == now) return;
    used_before = last;
    used = now;
  }

  Relaxed<Head> head;
  Relaxed<Tick> born, used, used_before;
  Relaxed<Tick> last_event;  // while it lives, its last visit by each() or 0; then its death
  Relaxed<History> history;
  Relaxed<SiteId> death_site;  // of `dead_stack`'s object
  Relaxed<ScopeId> scope;
};
static_assert(sizeof(ObjectRecord) == 28);

// What the program has said about an object that has the flag kNoted.
struct Note {
  std::uint64_t bytes;
  Tick due;  // when expect_destroyed() was called, or 0
  Label label;
};

// More about an object that has the flag kCounted or kWaiting.
struct Ties {
  Relaxed<Tick> released;   // when a reference to it was last dropped, or else its birth
  Relaxed<Tick> forgotten;  // the same, for references whose records were not kept
  Relaxed<Tick> flushed;    // 0 until it is destructed
  std::uint32_t serial;     // differs from that of the slot's earlier counted objects
};

// Where an object's record is, or was until it was buried.
struct Home {
  bool operator==(const Home&) const = default;

  std::uint32_t slots;  // SlotRecords::id, or 0 for no object
  Slot slot;
};

// Of the objects that are born in one slot in one tick, only the last can be in a capture.
struct ObjectId {
  explicit operator bool() const { return home.slots != 0; }

  Home home;
  Tick born;
};

std::uint32_t next_slots_id();

// The records of one pool's slots. When the pool dies they stay until another pool takes them over.
struct SlotRecords {
  ObjectId id_of(Slot slot) const {
    const ObjectRecord* object = objects.find(slot);
    return object != nullptr ? ObjectId{{id, slot}, object->born} : ObjectId{};
  }

  std::uint32_t id = next_slots_id();  // 0 for the graves
  StableArray<ObjectRecord> objects;
  StableArray<Note> notes;
  StableArray<Ties> ties;
  std::atomic<std::size_t> size;
};

// The pooled object that a reference belongs to, if any.
struct Ownership {
  ObjectId object;
  bool inferred;  // from the destructor that dropped the reference
};

// What a reference names. Its copies name the same.
struct HolderTarget {
  Ties* ties;
  ObjectId target;
  std::uint32_t serial;  // Ties::serial, while the slot is the target's
  StackId target_stack;
};

struct HolderRecord : HolderTarget {
  // No capture can have one that was made and dropped in one tick.
  bool is_fleeting() const { return dropped != 0 && dropped <= born; }

  PathId path;
  Relaxed<std::uintptr_t> address;
  Relaxed<Tick> born;     // 0 while the record is being filled
  Relaxed<Tick> dropped;  // or 0
  Relaxed<Tick> arrived;  // at `address`, or when it was dropped
  // Whose it was as the tick `arrived` began, and since when.
  Relaxed<Tick> former_since;
  Ownership former;
  Relaxed<bool> remembered;  // dropped, and old enough to show the time before a tidy exit
};

struct ScopeRecord {
  Label name;
  Relaxed<Tick> began, ended;  // `ended` is 0 while it is open
  std::uint64_t sequence;      // of beginning, among all scopes
};

struct MarkRecord {
  Label name;
  Tick tick;
};

struct ViolationRecord {
  ViolationKind kind;
  SiteId site;
  const char* pool;
  const char* message;
  Relaxed<std::uint64_t> count;
};

struct LongLeaseRecord {
  const char* pool;
  SiteId site;
  Relaxed<Tick> ticks;
};

constexpr std::size_t kMostGraves = 8192;
constexpr std::size_t kMostMarks = 1024;

struct Records {
  Clock clock;
  const char* program = "";
  Table<SiteRecord> sites;
  Table<ModuleRecord> modules;
  Table<Ledger> ledgers;
  Table<StackRecord> stacks;
  Table<SlotRecords> slots;
  Table<PathRecord> paths;
  Table<HolderRecord> holders;
  Table<ScopeRecord> scopes;
  Table<MarkRecord> marks;
  Table<ViolationRecord> violations;
  Table<LongLeaseRecord> long_leases;
  // A ring of dead objects whose slots were reused, but that may show the time before a tidy exit.
  SlotRecords graves{0, {}, {}, {}, 0};
  StableArray<Home> grave_homes;  // once there are holders
  std::atomic<std::uint64_t> burials = 0;
  // While a capture is being written, the first raw tick that it leaves out; or else 0.
  mutable std::atomic<Tick> writing_until = 0;
};

extern constinit Records records;

// Microseconds since the program started.
std::uint64_t elapsed_microseconds();

// Whether a time is more than one part of the run in so many.
inline bool outlasted(Tick from, Tick to, Tick parts) {
  const Clock& clock = records.clock;
  return clock.between(from, to) > clock.since_start(clock.now) / parts + 2;
}
inline bool outlasted(const ObjectRecord& dead, Tick parts) {
  return outlasted(dead.born, dead.last_event, parts);
}

// Whether a dead object could matter to a report: it was old and did not go alone, or was very old.
inline bool worth_remembering(const ObjectRecord& dead, StackId stack) {
  return outlasted(dead, 256) && (records.stacks[stack].has_collapsed() || outlasted(dead, 8));
}

// A copy that lasts for ever. Needs the tracker's lock.
const char* intern(std::string_view text);

}  // namespace tenure::detail
