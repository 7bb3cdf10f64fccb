// What the writer and the reader of captures agree on. docs/capture-format.md has the layout.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace tenure::capture {

constexpr std::string_view kMagic = "\x89tenure\n";
constexpr std::uint32_t kVersion = 2;
constexpr std::size_t kHeaderBytes = 24;  // magic, version, CRC-32 of the body, length of the body

// Time, in frames; in a program that never calls frame(), in hundredths of a second.
using Tick = std::uint32_t;
constexpr double kSecondsPerTick = 0.01;

enum class Ending : std::uint8_t { checkpoint, exit, violation, crash };

constexpr std::size_t kSeriesLength = 128;
constexpr std::size_t kClockSamples = 256;
constexpr std::size_t kMostFrames = 48;        // of one stack
constexpr std::size_t kMostRecords = 1 << 19;  // in any list but those of objects and holders

// Durations are kept on a scale of half octaves: 0, 1, 2, 3, 4, 6, 8, 12, 16, 24, ...
constexpr std::size_t kBuckets = 64;
constexpr std::uint8_t kNever = 0xff;  // in place of a bucket

constexpr std::uint8_t bucket_of(Tick duration) {
  if (duration < 4) return static_cast<std::uint8_t>(duration);
  const auto octave = static_cast<unsigned>(std::bit_width(duration)) - 1;
  return static_cast<std::uint8_t>(2 * octave + (duration >> (octave - 1) & 1));
}

// The shortest duration in a bucket.
constexpr std::uint64_t bucket_floor(std::size_t bucket) {
  return bucket < 4 ? bucket : std::uint64_t{2 + bucket % 2} << (bucket / 2 - 1);
}

// How many durations fell into each bucket.
using Histogram = std::array<std::uint64_t, kBuckets>;

// The lowest and highest value that a count had at the ends of some ticks.
struct Span {
  Span merged(Span other) const { return {std::min(low, other.low), std::max(high, other.high)}; }

  std::uint32_t low;
  std::uint32_t high;
};
using Spans = std::array<Span, kSeriesLength>;

// The first byte of an object in the file. A byte without kObject ends the list.
enum ObjectFlag : std::uint8_t {
  kObject = 1,
  kKept = 2,
  kNoted = 4,      // has a label, bytes or a due date
  kDead = 8,       // died before the last frame, and is here to show the time before a tidy exit
  kDiedLast = 16,  // died after the last frame
  kUnconstructed = 32,  // allocate() has handed out its handle, and construct() has yet to come
  kWaiting = 64,        // destroy_later() has killed it, and left it to wait for flush()
  kCounted = 128,       // it lives while a counted reference names it
};

// The first byte of a holder in the file. A byte without kHolder ends the list.
enum HolderFlag : std::uint8_t {
  kHolder = 1,
  kOwned = 2,     // it lies in a pooled object
  kInferred = 4,  // or rather, that object's destructor dropped it
  kDropped = 8,   // before the last frame
};

// What an object may be waiting for.
enum Chore : std::size_t { kCollect, kFlush, kConstruct, kChores };

enum PoolFlag : unsigned {
  kResident = 1,
  kForeign = 2,      // a Tracker or an allocator: each object has bytes of its own
  kHearsUses = 4,    // without it, an object that seems unused may not be
  kLimitsSlots = 8,  // its limit is of slots, which objects that wait for flush() take too
};

// A return address: the module's number in the top 16 bits, and the offset in it.
using Frame = std::uint64_t;
constexpr Frame make_frame(std::size_t module, std::uint64_t offset) {
  return std::uint64_t{module} << 48 | offset;
}
constexpr std::size_t module_of(Frame frame) { return static_cast<std::size_t>(frame >> 48); }
constexpr std::uint64_t offset_of(Frame frame) { return frame << 16 >> 16; }

}  // namespace tenure::capture
