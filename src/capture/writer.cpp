#include "capture/writer.hpp"

#include <zlib.h>

#include <cstring>

#include "platform/os.hpp"
#include "tracker/holders.hpp"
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

// Settles on the first raw tick to leave out, and has the tracker keep what held as it began.
class Limit {
 public:
  explicit Limit(const Records& source) : until_(source.writing_until) {
    const auto present = [&] { return source.clock.now + (source.clock.counts_frames ? 0 : 1); };
    do {
      until_ = present();
      std::atomic_thread_fence(std::memory_order_seq_cst);
    } while (until_ != present());
  }
  Limit(const Limit&) = delete;
  Limit& operator=(const Limit&) = delete;
  ~Limit() { until_ = 0; }

  Tick tick() const { return until_; }

 private:
  std::atomic<Tick>& until_;
};

class Writer {
 public:
  Writer(const Records& source, Tick limit, const char* path)
      : records_(source),
        clock_(source.clock),
        limit_(limit),
        stacks_(std::min<std::size_t>(source.stacks.size(), kMostRecords)),
        has_holders_(source.holders.size() != 0),
        out_(path) {}

  // Each list comes before those that it refers to. They only grow, so no reference dangles.
  const char* write(Ending ending) {
    write_run(ending);
    write_objects();
    write_holders();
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
    list(records_.paths, [&](const PathRecord& path) {
      out_.number(path.site);
      write_frames({path.frames, path.depth});
    });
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
    out_.number(has_holders_ ? 1 : 0);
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
    std::fill_n(written_, stacks_, 0);
    records_.slots.for_each([&](const SlotRecords& slots) {
      const std::size_t size = slots.size.load(std::memory_order_acquire);
      for (Slot slot = 0; slot < size; ++slot) {
        if (slots.objects.find(slot) != nullptr) write_object(slots, slot, {slots.id, slot});
      }
    });
    // The newest graves, up to what each stack held at its peak: earlier levels add nothing.
    // The very old have room of their own, in case the stack has filled again in a menu.
    const std::uint64_t burials = records_.burials;
    for (std::uint64_t age = 1; age <= std::min<std::uint64_t>(burials, kMostGraves); ++age) {
      const auto grave = static_cast<Slot>((burials - age) % kMostGraves);
      const ObjectRecord* object = records_.graves.objects.find(grave);
      const StackId stack = object != nullptr ? object->head.get().stack : 0;
      if (stack == 0 || stack >= stacks_) continue;
      if (written_[stack] / (outlasted(*object, 8) ? 2 : 1) < records_.stacks[stack].peak) {
        const Home* home = records_.grave_homes.find(grave);
        write_object(records_.graves, grave, home != nullptr ? *home : Home{});
      }
    }
    out_.fixed(std::uint8_t{0});
  }

  // Whether a deferred destroy was still waiting at the end, or had waited for long.
  bool is_backlog(const ObjectRecord& dead, const Ties& ties) const {
    const Tick flushed = ties.flushed;
    return dead.last_event < limit_ &&
           (flushed == 0 || flushed >= limit_ || outlasted(dead.last_event, flushed, 256));
  }

  void write_object(const SlotRecords& slots, Slot slot, Home home) {
    const ObjectRecord& changing = slots.objects[slot];
    const ObjectRecord::Head head = changing.head;
    std::atomic_thread_fence(std::memory_order_acquire);
    const ObjectRecord object = changing;
    std::atomic_thread_fence(std::memory_order_acquire);
    const bool replaced = changing.head.get().stack != head.stack || changing.born != object.born;
    if (head.stack == 0 || replaced || object.born >= limit_) return;

    auto flags = static_cast<std::uint8_t>(head.flags);
    const bool dead = (flags & kDead) != 0;
    if (dead && object.last_event >= limit_) flags ^= kDead | kDiedLast;
    const Note* note = slots.notes.find(slot);
    const Ties* ties = slots.ties.find(slot);
    const auto clear = [&](unsigned bits) { flags = static_cast<std::uint8_t>(flags & ~bits); };
    if (note == nullptr) clear(kNoted);
    if (ties == nullptr) clear(kCounted | kWaiting);
    if ((flags & kWaiting) != 0 && !is_backlog(object, *ties)) clear(kWaiting);
    if ((flags & (kDead | kWaiting)) == kDead && !worth_remembering(object, head.stack)) return;

    // A lease after the last frame, or in the tick of its death, may only have been to clean up.
    const Tick until = dead ? std::min<Tick>(object.last_event, limit_) : limit_;
    const bool passed_over = object.used >= until;
    const Tick used = std::min<Tick>(passed_over ? object.used_before : object.used, limit_ - 1);
    ++written_[head.stack % kMostRecords];
    out_.fixed(flags);
    out_.number(head.stack);
    out_.number(object.scope);
    out_.fixed(clock_.since_start(object.born));
    const bool unused = clock_.between(object.born, used) == 0;
    out_.fixed(unused ? kNever : bucket_of(clock_.between(object.used_before, used)));
    if (!unused) out_.fixed(clock_.since_start(used));
    out_.fixed(dead ? static_cast<std::uint8_t>(object.history.get().visit_gap)
                    : visit_gap_at(object, limit_));
    if ((flags & kDead) != 0) out_.fixed(clock_.since_start(object.last_event));
    if ((flags & kNoted) != 0) {
      const Note copy = *note;
      out_.text(copy.label.view());
      out_.number(copy.bytes);
      write_optional(copy.due);
    }
    if ((flags & kCounted) != 0) {
      out_.number(clock_.since_start(ties->released));
      out_.number(clock_.since_start(ties->forgotten));
    }
    if ((flags & kWaiting) != 0) {
      out_.number(object.death_site);
      write_optional(ties->flushed);
    }
    if (has_holders_) write_home(home);
  }

  void write_home(Home home) {
    out_.number(home.slots);
    out_.number(home.slot);
  }

  void write_id(const ObjectId& id) {
    write_home(id.home);
    out_.fixed(clock_.since_start(id.born));
  }

  void write_holders() {
    std::fill_n(left_out_, stacks_, 0);
    if (has_holders_) records_.holders.for_each([&](const HolderRecord& h) { write_holder(h); });
    out_.fixed(std::uint8_t{0});
  }

  // Whether the object that a reference named has given way to one with the same ObjectId.
  bool is_supplanted(const HolderRecord& holder) const {
    const auto [slots, slot] = holder.target.home;
    return holder.ties->serial != holder.serial &&
           clock_.between(holder.target.born, records_.slots[slots - 1].objects[slot].born) == 0;
  }

  // The steady churn of a healthy stack's references would only fill the file.
  bool shows_earlier_time(const HolderRecord& dropped) const {
    return records_.stacks[dropped.target_stack].has_collapsed() ||
           outlasted(dropped.born, dropped.dropped, 8);
  }

  void write_holder(const HolderRecord& changing) {
    const Tick born = changing.born;
    if (born == 0 || born >= limit_) return;
    std::atomic_thread_fence(std::memory_order_acquire);
    const HolderRecord holder = changing;
    const bool dropped = holder.dropped != 0 && holder.dropped < limit_;
    if (dropped && !holder.remembered) return;
    const Ownership owner = owner_at(changing, limit_, locator_);
    std::atomic_thread_fence(std::memory_order_acquire);
    if (changing.born != born || holder.target_stack >= stacks_ || is_supplanted(holder)) return;
    if (dropped && !shows_earlier_time(holder)) {
      Tick& latest = left_out_[holder.target_stack];
      latest = std::max<Tick>(latest, holder.dropped);
      return;
    }

    const int ownership = owner.object ? kOwned | (owner.inferred ? kInferred : 0) : 0;
    out_.fixed(static_cast<std::uint8_t>(kHolder | ownership | (dropped ? kDropped : 0)));
    out_.number(holder.path);
    write_id(holder.target);
    out_.fixed(clock_.since_start(born));
    if (owner.object) write_id(owner.object);
    if (dropped) out_.fixed(clock_.since_start(holder.dropped));
  }

  void write_frames(std::span<const Frame> frames) {
    out_.number(frames.size());
    for (const Frame frame : frames) {
      out_.number(module_of(frame));
      out_.number(offset_of(frame));
    }
  }

  void write_stack(const StackRecord& stack) {
    out_.number(stack.ledger != nullptr ? stack.ledger->id : 0);
    out_.number(stack.site);
    out_.number(stack.bytes);
    write_frames({stack.frames, stack.depth});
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
    const Tick left_out = stack.id < stacks_ ? left_out_[stack.id] : 0;
    out_.number(clock_.since_start(std::max<Tick>(stack.holders_forgotten, left_out)));
  }

  void write_ledger(const Ledger& ledger) {
    out_.text(ledger.name);
    out_.number((ledger.resident ? kResident : 0U) | (ledger.foreign ? kForeign : 0U) |
                (!ledger.foreign || ledger.hears_uses ? kHearsUses : 0U) |
                (ledger.limits_slots ? kLimitsSlots : 0U));
    out_.number(ledger.unknown);
    out_.number(ledger.object_size);
    out_.number(ledger.created);
    out_.number(ledger.peak);
    out_.number(clock_.since_start(ledger.since));
    out_.number(ledger.created_before);
    out_.number(ledger.limit);
    out_.number(ledger.handles);
    for (const detail::Service& service : ledger.services) {
      out_.number(clock_.since_start(service.first));
      out_.number(clock_.since_start(service.last));
      out_.number(service.occasions);
      out_.number(service.longest_earlier);
      out_.number(service.longest_last);
    }
  }

  static inline std::uint32_t written_[kMostRecords];  // objects, by stack
  static inline Tick left_out_[kMostRecords];  // the last drop that is not written, by stack
  static inline constinit Locator locator_;
  const Records& records_;
  const Clock clock_;  // a copy
  Tick limit_;         // the first raw tick that is left out
  std::size_t stacks_;
  bool has_holders_;
  Output out_;
};

}  // namespace

const char* write(const detail::Records& records, Ending ending, const char* path) {
  const Limit limit(records);
  return Writer(records, limit.tick(), path).write(ending);
}

}  // namespace tenure::capture
