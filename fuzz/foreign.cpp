// The Tracker and the allocator wrappers, against a model. Misuse is part of the input: the model
// says which violations each call must raise, and the handler may throw or return.
#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <optional>
#include <tenure/fuzz.hpp>
#include <tenure/memory.hpp>
#include <tenure/timeline.hpp>
#include <tenure/tracker.hpp>
#include <thread>

#include "platform/sanitizers.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" __attribute__((weak)) void* __asan_region_is_poisoned(void* begin, std::size_t bytes);
extern "C" const char* tenure_default_options() { return "halt_on_error=0:capture=off"; }

namespace {

using tenure::ViolationKind;
using tenure::fuzz::Input;
using tenure::fuzz::require;
using Kinds = std::vector<ViolationKind>;

const bool kPoisons = __asan_region_is_poisoned != nullptr;

bool is_poisoned(char* begin, std::size_t bytes) {
  return kPoisons && __asan_region_is_poisoned(begin, bytes) != nullptr;
}

// Returns whether the call ran to its end. If the handler throws, nothing may have changed.
bool expect(Input& input, Kinds kinds, const std::function<void()>& call) {
  struct Thrown {};
  struct Heard {
    bool throws;
    Kinds kinds;
  } heard{!kinds.empty() && input.number("throws", false, true), {}};
  const auto listen = [](const tenure::Violation& violation, void* user) {
    static_cast<Heard*>(user)->kinds.push_back(violation.kind);
    if (static_cast<Heard*>(user)->throws) throw Thrown();
  };
  const tenure::ViolationHandler previous = tenure::set_violation_handler({listen, &heard});
  try {
    call();
  } catch (const Thrown&) {
    kinds.resize(1);
  }
  tenure::set_violation_handler(previous);
  require(heard.kinds == kinds, "a call raises exactly the violations that it deserves");
  return !heard.throws;
}

template <class Container>
auto any_of(Input& input, Container& all) {
  return std::next(all.begin(), input.number<std::ptrdiff_t>("which", 0, std::ssize(all) - 1));
}

class Ids {
 public:
  explicit Ids(Input& input) : input_(input) {}

  void create() {
    const std::uint64_t id = any_id();
    on_any_thread([&] { tracker_.created(id, id % 3); });
    unknown_ += live_.count(id);
    live_[id] = ++lives_;
  }
  void mention() {
    const std::uint64_t id = any_id();
    const int call = input_.number("call", 0, 3);
    on_any_thread([&] {
      if (call == 0) tracker_.used(id);
      if (call == 1) tracker_.keep(id);
      if (call == 2) tracker_.describe(id, "label", id % 2);
      if (call == 3) tracker_.expect_destroyed(id);
    });
    if (call != 3 && !live_.contains(id)) ++unknown_;
  }
  void lease() {
    const std::uint64_t id = any_id();
    // A thread's table holds 32.
    for (int count = input_.number("many", false, true) ? 20 : 1; count > 0; --count) {
      leases_.emplace(live_.contains(id) ? live_[id] : 0, tracker_.lease(id));
      if (!live_.contains(id)) ++unknown_;
    }
  }
  void end_leases() {
    if (leases_.empty()) return;
    const std::uint64_t life = any_of(input_, leases_)->first;
    on_any_thread([&] { leases_.erase(life); });
  }
  void destroy() {
    const std::uint64_t id = any_id();
    const bool leased = live_.contains(id) && leases_.contains(live_[id]);
    if (run(leased, ViolationKind::destroy_under_lease, [&] { tracker_.destroyed(id); })) {
      unknown_ += 1 - live_.erase(id);
    }
  }
  void clear() {
    if (run(!leases_.empty(), ViolationKind::destroy_under_lease, [&] { tracker_.cleared(); })) {
      live_.clear();
    }
  }
  void relocate() {
    run(!leases_.empty(), ViolationKind::relocation_under_lease, [&] { tracker_.may_relocate(); });
  }
  void check() const {
    require(tracker_.stats().live == live_.size(), "the tracker counts the live ids");
    require(tracker_.stats().unknown == unknown_, "the tracker counts the unknown ids");
  }

 private:
  // Few, with 0 and all ones among them.
  std::uint64_t any_id() { return static_cast<std::uint64_t>(input_.number("id", -2, 5)); }

  void on_any_thread(const std::function<void()>& call) {
    input_.number("thread", 0, 15) == 15 ? std::thread(call).join() : call();
  }
  bool run(bool faulty, ViolationKind kind, const std::function<void()>& call) {
    return expect(input_, faulty ? Kinds{kind} : Kinds{}, call);
  }

  Input& input_;
  tenure::Tracker tracker_{"ids"};
  std::map<std::uint64_t, std::uint64_t> live_;  // each creation of an id begins another life
  std::multimap<std::uint64_t, tenure::Tracker::Lease> leases_;  // by life
  std::uint64_t lives_ = 0;
  std::uint64_t unknown_ = 0;
};

// A small first-fit arena, so that it runs out and its addresses come round again.
struct Arena : std::pmr::memory_resource {
  Arena() { require(!is_poisoned(bytes.data(), bytes.size()), "a wrapper leaves no poison"); }

  void* do_allocate(std::size_t size, std::size_t alignment) override {
    require(alignment <= 16 && size % 16 == 0, "the upstream is asked for whole granules");
    char* start = bytes.data();
    for (const auto& [other, its_size] : held) {
      if (size <= static_cast<std::size_t>(other - start)) break;
      start = other + its_size;
    }
    if (size > static_cast<std::size_t>(bytes.end() - start)) throw std::bad_alloc();
    held[start] = size;
    return start;
  }
  void do_deallocate(void* start, std::size_t size, std::size_t /*alignment*/) override {
    const auto block = held.extract(static_cast<char*>(start));
    require(block && block.mapped() == size, "the upstream gets back just what it gave");
    std::memset(start, 0, size);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  alignas(256) static inline std::array<char, 2048> bytes;
  std::map<char*, std::size_t> held;
};

// A TrackedResource over the arena or over another, or a TrackedAllocator and its copies.
class Blocks {
 public:
  explicit Blocks(Input& input)
      : input_(input),
        quarantine_(input.number<std::size_t>("quarantine", 0, 3) * 300),
        nested_(input.number("nested", false, true)),
        inner_("inner", &arena_, {0}),
        resource_("blocks", nested_ ? &inner_ : static_cast<std::pmr::memory_resource*>(&arena_),
                  {quarantine_}) {
    if (input.number("allocator", false, true)) {
      allocator_.emplace("blocks", resource_.upstream_resource(),
                         tenure::TrackingOptions{quarantine_});
    }
  }
  ~Blocks() {
    for (auto& [data, block] : live_) repair(data, block);
    live_.merge(released_);
    for (const auto& [data, block] : live_) give(data, block.bytes, block.alignment);
    allocator_ ? allocator_->release() : resource_.release();
    require(arena_.held.empty(), "the upstream gets everything back");
  }

  void allocate() {
    const auto bytes = input_.number<std::size_t>("bytes", 0, 255);
    const std::size_t alignment = allocator_ ? 1 : 1U << input_.number("alignment_log", 0, 8);
    char* data = nullptr;
    try {
      data = allocator_ ? allocator_->allocate(bytes)
                        : static_cast<char*>(resource_.allocate(bytes, alignment));
    } catch (const std::bad_alloc&) {
      require(arena_.held.size() == live_.size() + released_.size(),
              "the quarantine is drained before an allocation fails");
      return;
    }
    require(reinterpret_cast<std::uintptr_t>(data) % alignment == 0, "a block is aligned");
    std::memset(data, fill_of(data), bytes);
    require(live_.emplace(data, Block{bytes, alignment}).second, "a block is handed out once");
    freed_.erase(data);
  }

  void deallocate() {
    if (live_.empty()) return;
    const auto chosen = any_of(input_, live_);
    char* data = chosen->first;
    const Block block = chosen->second;
    const int lie = input_.number("lie", 0, 15);
    const std::size_t bytes = block.bytes + (lie == 15 ? 1 : 0);
    const std::size_t alignment = block.alignment * (lie == 14 && !allocator_ ? 2 : 1);
    Kinds kinds;
    if (bytes != block.bytes || alignment != block.alignment)
      kinds = {ViolationKind::size_mismatch};
    if (block.damage != 0) kinds.push_back(ViolationKind::block_overflow);
    if (!expect(input_, kinds, [&] { give(data, bytes, alignment); })) return;
    live_.erase(data);
    freed_.insert(data);
    if (kPoisons && quarantine_ >= 600) require(is_poisoned(data, 1), "a freed block is poisoned");
  }

  void free_again() {
    if (freed_.empty()) return;
    char* data = *any_of(input_, freed_);
    expect(input_, {ViolationKind::double_free}, [&] { give(data, 1, 1); });
  }

  void free_foreign() {
    char* data = Arena::bytes.data() + 16 * input_.number("granule", 0, 127) + 1;
    expect(input_, {ViolationKind::foreign_block}, [&] { give(data, 1, 1); });
  }

  void overflow() {
    if (live_.empty()) return;
    auto& [data, block] = *any_of(input_, live_);
    repair(data, block);
    const int reach = input_.number("reach", -16, 15);
    block.damage = reach < 0 ? reach : static_cast<int>(block.bytes) + reach;
    flip(data, block.damage);
  }

  void release() {
    if (!released_.empty()) return;
    const auto damaged = std::ranges::count_if(live_, [](auto& b) { return b.second.damage != 0; });
    if (expect(input_, Kinds(static_cast<std::size_t>(damaged), ViolationKind::block_overflow),
               [&] { allocator_ ? allocator_->release() : resource_.release(); })) {
      released_ = std::exchange(live_, {});
      require(arena_.held.size() == released_.size(), "release() drains the quarantine");
    }
  }

  // As does a container that outlives a release().
  void free_released() {
    for (const auto& [data, block] : std::exchange(released_, {})) {
      give(data, block.bytes, block.alignment);
    }
  }

  void check() const {
    for (const auto& [data, block] : live_) {
      const char fill = fill_of(data);
      require(std::all_of(data, data + block.bytes, [&](char c) { return c == fill; }),
              "a block keeps its bytes");
      require(!kPoisons || (is_poisoned(data - 1, 1) && is_poisoned(data + block.bytes, 1)),
              "a block lies between redzones");
    }
    const std::size_t waiting = arena_.held.size() - live_.size() - released_.size();
    require(waiting * 32 <= (kPoisons ? quarantine_ : 0), "the quarantine is bounded");
  }

 private:
  using Allocator = tenure::TrackedAllocator<char, std::pmr::polymorphic_allocator<char>>;
  struct Block {
    std::size_t bytes;
    std::size_t alignment;
    int damage = 0;  // the offset of a guard byte that was changed
  };

  static char fill_of(const char* data) {
    return static_cast<char>((data - Arena::bytes.data()) / 16);
  }
  // As code that was built without AddressSanitizer would.
  TENURE_UNSANITIZED static void flip(char* data, int offset) {
    if (offset != 0) data[offset] ^= 1;
  }
  static void repair(char* data, Block& block) { flip(data, std::exchange(block.damage, 0)); }

  void give(char* data, std::size_t bytes, std::size_t alignment) {
    allocator_ ? Allocator(*allocator_).deallocate(data, bytes)
               : resource_.deallocate(data, bytes, alignment);
  }

  Input& input_;
  std::size_t quarantine_;
  bool nested_;
  Arena arena_;
  tenure::TrackedResource inner_;
  tenure::TrackedResource resource_;
  std::optional<Allocator> allocator_;
  std::map<char*, Block> live_;
  std::map<char*, Block> released_;
  std::set<char*> freed_;
};

}  // namespace

TENURE_FUZZ_TARGET(input) {
  Ids ids(input);
  Blocks blocks(input);
  input.run({{"created", [&] { ids.create(); }},
             {"mention", [&] { ids.mention(); }},
             {"lease", [&] { ids.lease(); }},
             {"end_leases", [&] { ids.end_leases(); }},
             {"destroyed", [&] { ids.destroy(); }},
             {"cleared", [&] { ids.clear(); }},
             {"may_relocate", [&] { ids.relocate(); }},
             {"allocate", [&] { blocks.allocate(); }},
             {"deallocate", [&] { blocks.deallocate(); }},
             {"free_again", [&] { blocks.free_again(); }},
             {"free_foreign", [&] { blocks.free_foreign(); }},
             {"overflow", [&] { blocks.overflow(); }},
             {"release", [&] { blocks.release(); }},
             {"free_released", [&] { blocks.free_released(); }},
             {"frame", [] { tenure::frame(); }}},
            [&] {
              ids.check();
              blocks.check();
            });
}
