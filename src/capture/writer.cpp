#include "capture/writer.hpp"

#include <zlib.h>

#include <cstring>

#include "platform/os.hpp"
#include "tracker/objects.hpp"

namespace tenure::capture {
namespace {

using namespace detail;

// Little-endian numbers and strings, buffered and checksummed on their way to the file.
class Output {
 public:
  explicit Output(const char* path) : file_(path) {}

  template <class Number>
  void fixed(Number value) {
    if (size_ + sizeof value > sizeof buffer_) flush();
    encode(buffer_ + size_, value);
    size_ += sizeof value;
  }

  void number(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) fixed(static_cast<std::uint8_t>(value | 0x80));
    fixed(static_cast<std::uint8_t>(value));
  }

  void text(std::string_view text) {
    number(text.size());
    for (const char c : text) fixed(static_cast<std::uint8_t>(c));
  }

  const char* finish() {
    flush();
    unsigned char header[kHeaderBytes];
    std::memcpy(header, kMagic.data(), kMagic.size());
    encode(header + 8, kVersion);
    encode(header + 12, static_cast<std::uint32_t>(checksum_));
    encode(header + 16, length_);
    file_.write(0, header, sizeof header);
    return file_.commit();
  }

 private:
  template <class Number>
  static void encode(unsigned char* at, Number value) {
    for (std::size_t i = 0; i < sizeof value; ++i) {
      at[i] = static_cast<unsigned char>(value >> 8 * i);
    }
  }

  void flush() {
    checksum_ = crc32_z(checksum_, buffer_, size_);
    file_.write(kHeaderBytes + length_, buffer_, size_);
    length_ += std::exchange(size_, 0);
  }

  static inline unsigned char buffer_[1 << 16];  // too large for a signal's stack
  os::FileReplacement file_;
  std::size_t size_ = 0;
  std::uint64_t length_ = 0;
  uLong checksum_ = 0;
};

class Writer {
 public:
  Writer(const Records& source, const char* path)
      : records_(source),
        clock_(source.clock),
        limit_(clock_.now + (clock_.counts_frames ? 0 : 1)),
        out_(path) {}

  // Each list comes before those that it refers to. They only grow, so no reference dangles.
  const char* write(Ending ending) {
    write_run(ending);
    write_objects();
    list(records_.violations, [&](const ViolationRecord& violation) {
      out_.text(to_string(violation.kind));
      out_.text(violation.pool);
      out_.number(violation.site);
      out_.number(violation.count);
      out_.text(violation.message);
    });
    list(records_.long_leases, [&](const LongLeaseRecord& lease) {
      out_.text(lease.pool);
      out_.number(lease.site);
      out_.number(lease.ticks);
    });
    list(records_.marks, [&](const MarkRecord& mark) {
      out_.text(mark.name.view());
      out_.number(clock_.since_start(mark.tick));
    });
    list(records_.scopes, [&](const ScopeRecord& scope) {
      out_.text(scope.name.view());
      out_.number(clock_.since_start(scope.began));
      write_optional(scope.ended);
    });
    list(records_.stacks, [&](const StackRecord& stack) { write_stack(stack); });
    list(records_.ledgers, [&](const Ledger& ledger) { write_ledger(ledger); });
    list(records_.sites, [&](const SiteRecord& site) {
      out_.text(site.file);
      out_.text(site.function);
      out_.number(site.line);
    });
    list(records_.modules, [&](const ModuleRecord& module) {
      out_.text(module.path);
      out_.text(module.build_id);
    });
    return out_.finish();
  }

 private:
  template <class Record, class Write>
  void list(const Table<Record>& table, Write write_one) {
    const std::uint32_t count = table.size();
    out_.number(count);
    for (std::uint32_t i = 0; i < count; ++i) write_one(table[i]);
  }

  Tick end() const { return clock_.since_start(limit_); }

  void write_optional(Tick raw) {
    out_.number(raw == 0 || raw >= limit_ ? 0 : std::uint64_t{clock_.since_start(raw)} + 1);
  }

  void write_run(Ending ending) {
    out_.text(records_.program);
    out_.number(static_cast<std::uint8_t>(ending));
    out_.fixed(elapsed_microseconds());
    out_.fixed(end());
    out_.number(clock_.counts_frames ? 1 : 0);
    if (!clock_.counts_frames) return;
    const FrameTimes& times = clock_.frame_times;
    out_.number(times.shift);
    for (std::size_t i = 0; i < kClockSamples; ++i) {
      out_.fixed(i <= end() >> times.shift ? times.samples[i] : times.last);
    }
    out_.fixed(times.last);
  }

  void write_objects() {
    const std::size_t stacks = std::min<std::size_t>(records_.stacks.size(), kMostRecords);
    std::fill_n(written_, stacks, 0);
    records_.slots.for_each([&](const SlotRecords& slots) {
      const std::size_t size = slots.size.load(std::memory_order_acquire);
      for (std::size_t slot = 0; slot < size; ++slot) {
        const ObjectRecord* object = slots.objects.find(slot);
        if (object != nullptr) write_object(*object, slots.notes.find(slot));
      }
    });
    // The newest graves, up to what each stack held at its peak: earlier levels add nothing.
    // The very old have room of their own, in case the stack has filled again in a menu.
    const std::uint64_t burials = records_.burials;
    for (std::uint64_t age = 1; age <= std::min<std::uint64_t>(burials, kMostGraves); ++age) {
      const std::size_t grave = (burials - age) % kMostGraves;
      const ObjectRecord* object = records_.graves.objects.find(grave);
      const StackId stack = object != nullptr ? object->head.get().stack : 0;
      if (stack == 0 || stack >= stacks) continue;
      if (written_[stack] / (outlasted(*object, 8) ? 2 : 1) < records_.stacks[stack].peak) {
        write_object(*object, records_.graves.notes.find(grave));
      }
    }
    out_.fixed(std::uint8_t{0});
  }

  void write_object(const ObjectRecord& changing, const Note* note) {
    const ObjectRecord::Head head = changing.head;
    std::atomic_thread_fence(std::memory_order_acquire);
    const ObjectRecord object = changing;
    std::atomic_thread_fence(std::memory_order_acquire);
    const bool replaced = changing.head.get().stack != head.stack || changing.born != object.born;
    if (head.stack == 0 || replaced || object.born >= limit_) return;

    auto flags = static_cast<std::uint8_t>(head.flags);
    const bool dead = (flags & kDead) != 0;
    if (dead && object.last_event >= limit_) flags ^= kDead | kDiedLast;
    if ((flags & kDead) != 0 && !worth_remembering(object, head.stack)) return;
    if (note == nullptr) flags &= ~kNoted;

    // A lease after the last frame, or in the tick of its death, may only have been to clean up.
    const Tick until = dead ? std::min<Tick>(object.last_event, limit_) : limit_;
    const bool passed_over = object.used >= until;
    const Tick used = std::min<Tick>(passed_over ? object.used_before : object.used, limit_ - 1);
    ++written_[head.stack % kMostRecords];
    out_.fixed(flags);
    out_.number(head.stack);
    out_.number(object.scope);
    out_.fixed(clock_.since_start(object.born));
    out_.fixed(clock_.since_start(used));
    out_.fixed(bucket_of(clock_.between(object.used_before, used)));
    out_.fixed(dead ? static_cast<std::uint8_t>(object.history.get().visit_gap)
                    : visit_gap_at(object, limit_));
    if ((flags & kDead) != 0) out_.fixed(clock_.since_start(object.last_event));
    if ((flags & kNoted) != 0) {
      const Note copy = *note;
      out_.text(copy.label.view());
      out_.number(copy.bytes);
      write_optional(copy.due);
    }
  }

  void write_stack(const StackRecord& stack) {
    out_.number(stack.ledger != nullptr ? stack.ledger->id : 0);
    out_.number(stack.site);
    out_.number(stack.bytes);
    out_.number(stack.depth);
    for (const Frame frame : std::span(stack.frames, stack.depth)) {
      out_.number(module_of(frame));
      out_.number(offset_of(frame));
    }
    out_.fixed(clock_.since_start(stack.first_birth));
    out_.fixed(clock_.since_start(stack.last_birth));
    out_.fixed(stack.occasions);

    // Spans past the end repeat the last, so that the size does not swing as the series halves.
    Series series = stack.series;
    if (stack.series_base != clock_.base) series.filled = series.shift = 0;
    series.filled = static_cast<Tick>(
        std::min<std::uint64_t>(series.filled, std::uint64_t{kSeriesLength} << series.shift));
    series.extend(std::max<Tick>(end(), 1), stack.live);
    out_.number(series.shift);
    for (std::size_t i = 0; i < kSeriesLength; ++i) {
      const Span span = series.spans[std::min(i, series.spans_filled() - 1)];
      out_.number(span.low);
      out_.number(span.high - std::min(span.low, span.high));
    }
    for (const Histogram* histogram : {&stack.lifetimes, &stack.idle_at_death, &stack.scope_lags}) {
      for (const std::uint64_t count : *histogram) out_.number(count);
    }
  }

  void write_ledger(const Ledger& ledger) {
    out_.text(ledger.name);
    out_.number((ledger.resident ? kResident : 0U) | (ledger.foreign ? kForeign : 0U) |
                (!ledger.foreign || ledger.hears_uses ? kHearsUses : 0U));
    out_.number(ledger.unknown);
    out_.number(ledger.object_size);
    out_.number(ledger.created);
    out_.number(ledger.peak);
    out_.number(clock_.since_start(ledger.since));
    out_.number(ledger.created_before);
    out_.number(ledger.limit);
    out_.number(ledger.handles);
  }

  static inline std::uint32_t written_[kMostRecords];  // objects, by stack
  const Records& records_;
  const Clock clock_;  // a copy
  Tick limit_;         // the first raw tick that is left out
  Output out_;
};

}  // namespace

const char* write(const detail::Records& records, Ending ending, const char* path) {
  return Writer(records, path).write(ending);
}

}  // namespace tenure::capture
