#include "capture/reader.hpp"

#include <absl/strings/str_format.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <limits>
#include <tuple>

namespace tenure::capture {
namespace {

// Beyond any real count, and small enough that sums of counts cannot overflow.
constexpr std::uint64_t kMostCount = std::uint64_t{1} << 44;

constexpr std::uint64_t kMostBytes = std::uint64_t{4} << 30;

[[noreturn]] void corrupt(const std::string& what) { throw ReadError("corrupt: " + what); }

class Input {
 public:
  explicit Input(std::string_view bytes) : rest_(bytes) {}

  std::size_t left() const { return rest_.size(); }

  template <class Number>
  Number fixed() {
    const std::string_view bytes = take(sizeof(Number));
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < sizeof(Number); ++i) {
      value |= std::uint64_t{static_cast<unsigned char>(bytes[i])} << 8 * i;
    }
    return static_cast<Number>(value);
  }

  template <class Number = std::uint64_t>
  Number number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = fixed<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80 && value <= std::numeric_limits<Number>::max()) {
        return static_cast<Number>(value);
      }
    }
    corrupt("a number is too large");
  }

  std::uint64_t count() { return std::min(number(), kMostCount); }
  std::string text() { return std::string(take(number())); }

  std::string_view take(std::uint64_t bytes) {
    if (bytes > rest_.size()) corrupt("a record runs past the end of the file");
    const std::string_view taken = rest_.substr(0, bytes);
    rest_.remove_prefix(bytes);
    return taken;
  }

 private:
  std::string_view rest_;
};

struct Header {
  std::uint32_t version, checksum;
};

// Checks all that the header can tell.
Header read_header(std::string_view start, std::uint64_t file_bytes) {
  if (start.empty()) throw ReadError("truncated: the file is empty");
  if (!kMagic.starts_with(start.substr(0, kMagic.size()))) throw ReadError("not a tenure capture");
  if (start.size() < kHeaderBytes) throw ReadError("truncated: the file ends inside its header");
  Input in(start.substr(kMagic.size()));
  const auto version = in.fixed<std::uint32_t>();
  const auto checksum = in.fixed<std::uint32_t>();
  const auto length = in.fixed<std::uint64_t>();
  if (version == 0) corrupt("there is no format version 0");
  if (version > kVersion) {
    throw ReadError(absl::StrFormat(
        "written by a newer tenure, in format version %d; this leakreport reads up to version %d",
        version, kVersion));
  }
  if (length != file_bytes - kHeaderBytes) {
    throw ReadError(absl::StrFormat("%s: %d bytes should follow the header, but %d do",
                                    length > file_bytes - kHeaderBytes ? "truncated" : "corrupt",
                                    length, file_bytes - kHeaderBytes));
  }
  if (file_bytes > kMostBytes) throw ReadError("too large: the limit is 4 GiB");
  return {version, checksum};
}

// The writer reads records while they change, so a tick or a count that cannot be is clamped. A
// reference to nothing is an error.
class Parser {
 public:
  Parser(std::string_view body, std::uint32_t version) : in_(body), version_(version) {}

  Capture parse() && {
    read_run();
    capture_.objects.reserve(in_.left() / 9);  // the least bytes that one takes
    while (read_object()) {
    }
    if (version_ >= 2) read_holders();
    list(capture_.violations, 5, [&] {
      return Violation{in_.text(), in_.text(), index(), in_.count(), in_.text()};
    });
    list(capture_.long_leases, 3, [&] { return LongLease{in_.text(), index(), tick()}; });
    list(capture_.marks, 2, [&] { return Mark{in_.text(), tick()}; });
    list(capture_.scopes, 3, [&] { return Scope{in_.text(), tick(), optional_tick()}; });
    list(capture_.stacks, 2 * kSeriesLength + 3 * kBuckets, [&] { return read_stack(); });
    if (version_ >= 2) list(capture_.paths, 2, [&] { return Path{index(), read_frames()}; });
    list(capture_.pools, 10, [&] { return read_pool(); });
    list(capture_.sites, 3, [&] { return Site{in_.text(), in_.text(), index()}; });
    list(capture_.modules, 2, [&] { return Module{in_.text(), in_.text()}; });
    if (in_.left() != 0) corrupt("bytes follow the last record");
    check_references();
    return std::move(capture_);
  }

 private:
  // A home, and a birth.
  using ObjectId = std::tuple<std::uint32_t, std::uint32_t, Tick>;
  using Named = std::pair<ObjectId, std::uint32_t>;

  std::uint32_t index() { return in_.number<std::uint32_t>(); }
  Tick tick() { return std::min(in_.number<Tick>(), capture_.end); }
  Tick fixed_tick(Tick earliest = 0) {
    return std::clamp(in_.fixed<Tick>(), earliest, capture_.end);
  }
  double seconds() { return static_cast<double>(in_.fixed<std::uint64_t>()) / 1e6; }

  std::optional<Tick> optional_tick() {
    const std::uint64_t value = in_.number();
    if (value == 0) return std::nullopt;
    return static_cast<Tick>(std::min<std::uint64_t>(value - 1, capture_.end));
  }

  unsigned shift() {
    const std::uint32_t value = index();
    if (value >= 32) corrupt("a series has an impossible resolution");
    return value;
  }

  template <class Record, class Read>
  void list(std::vector<Record>& records, std::size_t least_bytes_each, Read read_one) {
    const std::uint64_t count = in_.number();
    if (count > in_.left() / least_bytes_each || count > kMostRecords) {
      corrupt(absl::StrFormat("a list claims %d records in %d bytes", count, in_.left()));
    }
    records.reserve(count);
    while (records.size() < count) records.push_back(read_one());
  }

  void read_run() {
    capture_.program = in_.text();
    capture_.ending = Ending{in_.number<std::uint8_t>()};
    if (capture_.ending > Ending::crash) corrupt("the run has an unknown ending");
    capture_.seconds = seconds();
    capture_.end = in_.fixed<Tick>();
    while (capture_.spans() > kSeriesLength) capture_.span_ticks *= 2;
    has_holders_ = version_ >= 2 && in_.number() != 0;
    capture_.counts_frames = in_.number() != 0;
    if (!capture_.counts_frames) return;

    auto& times = capture_.frame_times;
    const unsigned resolution = shift();
    for (std::uint64_t i = 0; i <= kClockSamples; ++i) {
      const std::uint64_t frame = i < kClockSamples ? i << resolution : capture_.end;
      const double time = std::max(std::min(seconds(), capture_.seconds), times.back().second);
      if (frame > times.back().first && frame <= capture_.end) times.emplace_back(frame, time);
    }
  }

  bool read_object() {
    Object object{};
    object.flags = in_.fixed<std::uint8_t>();
    if (!object.has(kObject)) return false;
    if (version_ < 2) object.flags &= kUnconstructed - 1;
    object.stack = index();
    object.scope = in_.number<std::uint16_t>();
    object.born = fixed_tick();
    object.used = version_ < 2 ? fixed_tick(object.born) : object.born;
    if (const auto gap = in_.fixed<std::uint8_t>(); gap != kNever) {
      object.use_gap = std::min<std::uint8_t>(gap, kBuckets - 1);
      if (version_ >= 2) object.used = fixed_tick(object.born);
    }
    object.visit_gap = in_.fixed<std::uint8_t>();
    if (object.visit_gap >= kBuckets) object.visit_gap = kNever;
    object.died = object.has(kDead) ? fixed_tick(object.used) : capture_.end;
    if (object.has(kNoted)) {
      object.note = static_cast<std::uint32_t>(capture_.notes.size());
      capture_.notes.push_back({in_.text(), in_.count(), optional_tick()});
    }
    if (object.has(kCounted) || object.has(kWaiting)) read_ties(object);
    if (has_holders_)
      names_.emplace_back(ObjectId{index(), index(), object.born}, capture_.objects.size());
    capture_.objects.push_back(object);
    return true;
  }

  void read_ties(Object& object) {
    object.ties = static_cast<std::uint32_t>(capture_.ties.size());
    Ties& ties = capture_.ties.emplace_back();
    if (object.has(kCounted)) {
      ties.released = tick();
      ties.forgotten = tick();
    }
    if (object.has(kWaiting)) {
      ties.request = index();
      ties.flushed = optional_tick().value_or(capture_.end);
    }
  }

  // Nothing, if the capture lacks that object.
  std::optional<std::uint32_t> read_id() {
    const ObjectId id{index(), index(), fixed_tick()};
    const auto found = std::ranges::lower_bound(names_, id, {}, &Named::first);
    if (found == names_.end() || found->first != id) return std::nullopt;
    return found->second;
  }

  void read_holders() {
    std::ranges::sort(names_);
    for (std::uint8_t flags = 0; ((flags = in_.fixed<std::uint8_t>()) & kHolder) != 0;) {
      Holder holder{};
      holder.path = index();
      const std::optional<std::uint32_t> target = read_id();
      holder.born = fixed_tick();
      if ((flags & kOwned) != 0) holder.owner = read_id();
      holder.inferred = (flags & kInferred) != 0;
      holder.dropped = (flags & kDropped) != 0 ? fixed_tick(holder.born) : capture_.end;
      if (!target || !capture_.objects[*target].has(kCounted)) continue;
      holder.target = *target;
      capture_.holders.push_back(holder);
    }
    std::ranges::sort(capture_.holders, {},
                      [](const Holder& h) { return std::tuple(h.target, h.born, h.path); });
  }

  std::vector<Frame> read_frames() {
    const std::uint32_t depth = index();
    if (depth > kMostFrames) corrupt("a stack is too deep");
    std::vector<Frame> frames;
    while (frames.size() < depth) {
      const auto module = in_.number<std::uint16_t>();
      frames.push_back(make_frame(module, offset_of(in_.number())));
    }
    return frames;
  }

  Pool read_pool() {
    Pool pool{in_.text(),  index(), in_.count(), in_.count(),  in_.count(),
              in_.count(), tick(),  in_.count(), in_.number(), in_.number()};
    if (version_ < 2) return pool;
    for (Service& service : pool.services) service = {tick(), tick(), in_.count(), tick(), tick()};
    return pool;
  }

  Stack read_stack() {
    Stack stack;
    stack.pool = index();
    stack.site = index();
    stack.bytes = in_.count();
    stack.frames = read_frames();

    History& history = stack.history;
    history.first_birth = fixed_tick();
    history.last_birth = fixed_tick(history.first_birth);
    history.occasions = in_.fixed<std::uint32_t>();
    const unsigned resolution = shift();
    Spans spans;
    for (Span& span : spans) {
      span.low = index();
      span.high = std::max(span.low, span.low + index());
    }
    for (std::size_t i = 0; i < capture_.spans(); ++i) {
      history.live[i] = spans[std::min(i * capture_.span_ticks >> resolution, kSeriesLength - 1)];
    }
    for (Histogram* histogram : {&history.lifetimes, &history.idle_at_death, &history.scope_lags}) {
      for (std::uint64_t& count : *histogram) count = in_.count();
    }
    if (version_ >= 2) stack.holders_forgotten = tick();
    return stack;
  }

  void check_references() {
    const auto check = [](std::size_t number, const auto& records, const char* what) {
      if (number >= records.size()) corrupt(absl::StrFormat("there is no %s %d", what, number));
    };
    for (Object& object : capture_.objects) {
      if (object.stack == 0) corrupt("an object has no stack");
      check(object.stack, capture_.stacks, "stack");
      check(object.scope, capture_.scopes, "scope");
      if (object.has(kWaiting)) check(capture_.ties[object.ties].request, capture_.sites, "site");
      // The record of a dead object's scope may have gone to a later scope.
      if (capture_.scopes[object.scope].began > object.born) object.scope = 0;
    }
    const auto check_path = [&](const Path& path) {
      check(path.site, capture_.sites, "site");
      for (const Frame frame : path.frames) check(module_of(frame), capture_.modules, "module");
    };
    for (std::size_t i = 1; i < capture_.stacks.size(); ++i) {
      check(capture_.stacks[i].pool, capture_.pools, "pool");
      check_path(capture_.stacks[i]);
    }
    std::ranges::for_each(capture_.paths, check_path);
    for (const Holder& holder : capture_.holders) check(holder.path, capture_.paths, "path");
    for (const Violation& fault : capture_.violations) check(fault.site, capture_.sites, "site");
    for (const LongLease& lease : capture_.long_leases) check(lease.site, capture_.sites, "site");
  }

  Input in_;
  std::uint32_t version_;
  bool has_holders_ = false;
  std::vector<Named> names_;  // of the objects, if there are holders
  Capture capture_;
};

}  // namespace

Capture parse(std::string_view bytes) {
  const auto [version, checksum] = read_header(bytes.substr(0, kHeaderBytes), bytes.size());
  bytes.remove_prefix(kHeaderBytes);
  if (crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()) != checksum) {
    corrupt("the checksum does not match");
  }
  return Parser(bytes, version).parse();
}

Capture read(const std::filesystem::path& path) try {
  std::error_code error;
  if (std::filesystem::is_other(path, error)) throw ReadError("not a regular file");
  if (std::filesystem::is_directory(path, error)) throw ReadError(std::strerror(EISDIR));
  // Its size comes from the open file, since a running program may replace the one at `path`.
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  if (!file) throw ReadError(std::strerror(errno));
  const auto size = static_cast<std::size_t>(file.tellg());
  const auto first = [&](std::size_t count) {
    std::string bytes(count, '\0');
    if (!file.seekg(0).read(bytes.data(), static_cast<std::streamsize>(count))) {
      throw ReadError("reading failed");
    }
    return bytes;
  };
  read_header(first(std::min(size, kHeaderBytes)), size);
  return parse(first(size));
} catch (const std::bad_alloc&) {
  throw ReadError("too large for the memory that is free");
}

}  // namespace tenure::capture
