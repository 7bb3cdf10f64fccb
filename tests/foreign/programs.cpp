// One bug, leak or correct use in each program. The comments mark the lines that reports must name.
#include "support/programs.hpp"

#include <array>
#include <list>
#include <thread>
#include <vector>

#include "tenure/memory.hpp"
#include "tenure/pool.hpp"
#include "tenure/timeline.hpp"
#include "tenure/tracker.hpp"

namespace {

struct Arena {
  explicit Arena(const tenure::TrackingOptions& options = {})
      : tracked("arena", &upstream, options) {}
  volatile char* take(std::size_t bytes) {
    return static_cast<char*>(tracked.allocate(bytes, 1));  // allocation
  }
  void give(volatile char* block, std::size_t bytes, std::size_t alignment = 1) {
    tracked.deallocate(const_cast<char*>(block), bytes, alignment);  // free
  }

  std::array<char, 4096> buffer{};
  std::pmr::monotonic_buffer_resource upstream{buffer.data(), buffer.size()};
  tenure::TrackedResource tracked;
};

// Has room for one block at a time.
struct OneBlock : std::pmr::memory_resource {
  void* do_allocate(std::size_t /*bytes*/, std::size_t /*alignment*/) override {
    if (std::exchange(taken, true)) throw std::bad_alloc();
    return buffer.data();
  }
  void do_deallocate(void* /*block*/, std::size_t /*bytes*/, std::size_t /*alignment*/) override {
    taken = false;
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  alignas(16) std::array<char, 256> buffer{};
  bool taken = false;
};

const tenure::Tracker* new_tracker = nullptr;

}  // namespace

#ifdef REPLACES_NEW
void* operator new(std::size_t bytes) {
  void* block = std::malloc(bytes);
  if (new_tracker != nullptr) new_tracker->created(block, bytes);
  return block;
}
void operator delete(void* block) noexcept {
  if (new_tracker != nullptr) new_tracker->destroyed(block);
  std::free(block);
}
void operator delete(void* block, std::size_t /*bytes*/) noexcept { operator delete(block); }
#endif

PROGRAM(double_free) {
  Arena arena;
  volatile char* block = arena.take(10);
  arena.give(block, 10);  // first free
  for (int i = 0; i < 2000; ++i) arena.give(arena.take(1), 1);
  arena.give(block, 10);  // second free
}

PROGRAM(foreign_block) { Arena().give(Arena().take(10), 10); }

PROGRAM(wrong_size) {
  Arena arena;
  arena.give(arena.take(10), 9);
}

PROGRAM(wrong_alignment) {
  Arena arena;
  arena.give(arena.take(10), 10, 2);
}

PROGRAM(overflow) {
  Arena arena;
  volatile char* block = arena.take(10);
  block[std::atoi(arguments[0])] = 1;  // overflow
  arguments[1] != nullptr ? arena.tracked.release() : arena.give(block, 10);
}

PROGRAM(use_after_free) {
  std::pmr::unsynchronized_pool_resource upstream;
  tenure::TrackedResource tracked{"arena", &upstream};
  void* block = tracked.allocate(8);
  tracked.deallocate(block, 8);  // early free
  REQUIRE(tracked.allocate(8) != block);
  *static_cast<volatile char*>(block) = 1;  // use after free
}

PROGRAM(bulk_free) {
  Arena arena;
  arena.give(arena.take(10), 10);
  arena.take(10);
  arena.tracked.release();
  arena.upstream.release();
  for (volatile char& byte : arena.buffer) byte = 1;
}

PROGRAM(scarce_upstream) {
  OneBlock upstream;
  for (const std::size_t quarantine : {4096U, 0U}) {
    tenure::TrackedResource tracked{"scarce", &upstream, {quarantine}};
    for (int i = 0; i < 3; ++i) tracked.deallocate(tracked.allocate(100), 100);
    REQUIRE(quarantine != 0 || !upstream.taken);
  }
  REQUIRE(!upstream.taken);
}

PROGRAM(lost_block) {
  for (int i = 0; i < 20; ++i) static_cast<void>(tenure::TrackedAllocator<int>{"lost"}.allocate(5));
}

PROGRAM(under_lease) {
  const tenure::Tracker tracker{"mine"};
  tracker.created(71);  // creation
  tracker.describe(71, "hero");
  tracker.created(2);
  { const auto ended = tracker.lease(2); }
  tracker.may_relocate();
  const auto lease = tracker.lease(std::atoi(arguments[1]));  // lease
  tracker.destroyed(2);
  *arguments[0] == 'm' ? tracker.may_relocate() : tracker.destroyed(71);  // misuse
}

PROGRAM(closed_under_lease) {
  tenure_tracker* tracker = tenure_tracker_open("mine");
  TENURE_LEASE(tracker, 1);  // open lease
  tenure_tracker_close(tracker);
}

PROGRAM(careless_c_calls) {
  tenure_tracker* tracker = tenure_tracker_open(nullptr);
  tenure_created(tracker, 1, 0, nullptr, 0, nullptr);
  tenure_describe(tracker, 1, nullptr, 0);
  tenure_scope_enter(60000);
  tenure_scope_end(60000);
  REQUIRE(tenure_live_ids(tracker) == 1);
  tenure_tracker_close(tracker);
}

PROGRAM(resident) {
  const bool resident = arguments[0] != nullptr;
  const tenure::Tracker tracker{"ids", {.resident = resident}};
  tenure_tracker* in_c = resident ? tenure_tracker_open_resident("c") : tenure_tracker_open("c");
  Arena arena({.resident = resident});
  for (int frame = 0; frame < 1000; ++frame) {
    tracker.created(frame);
    TENURE_CREATED(in_c, frame, 0);
    arena.take(1);
    tenure::frame();
  }
}

PROGRAM(poisoned_slot) {
  static std::array<volatile long, 4> slots;
  tenure::Tracker::poison(const_cast<long*>(slots.data()), sizeof slots);
  tenure::Tracker::unpoison(const_cast<long*>(slots.data()), sizeof(long));
  slots[0] = 1;
  slots[1] = 1;  // dead slot
}

PROGRAM(threads) {
  const tenure::Tracker tracker{"ids"};
  const auto on_threads = [](const auto& work) {
    std::vector<std::jthread> threads;
    for (std::uint64_t i = 0; i < 4; ++i) threads.emplace_back(work, i);
  };
  on_threads([&](std::uint64_t thread) {
    std::list<int, tenure::TrackedAllocator<int>> list(1000, 0,
                                                       tenure::TrackedAllocator<int>{"nodes"});
    for (std::uint64_t id = thread; id < 20000; id += 4) tracker.created(id, id % 3);
  });
  REQUIRE(tracker.stats().live == 20000);
  on_threads([&](std::uint64_t thread) {
    for (std::uint64_t id = thread * 5000; id < (thread + 1) * 5000; ++id) {
      tracker.used(id);
      tracker.destroyed(id);
    }
  });
  REQUIRE(tracker.stats().live == 0 && tracker.stats().unknown == 0);
}

PROGRAM(tracked_new) {
  const tenure::Tracker tracker{"new"};
  tenure::Pool<int> pool{"pool"};
  new_tracker = &tracker;
  for (int frame = 0; frame < 300; ++frame) {
    const std::list<int> list(100);
    // Each new site makes the runtime itself allocate.
    pool.destroy(pool.create(tenure::Site::current("new.cpp", static_cast<unsigned>(frame), "")));
    REQUIRE(tracker.stats().live >= 100);
    tenure::frame();
  }
  new_tracker = nullptr;
}

PROGRAM(forgotten_pointer) {
  const tenure::TrackedAllocator<int> allocator{"shared"};
  std::vector<std::shared_ptr<std::array<char, 100>>> listeners;
  std::vector<int, tenure::TrackedAllocator<int>> log(allocator);
  for (int frame = 0; frame < 2000; ++frame) {
    const auto event = std::allocate_shared<std::array<char, 100>>(allocator);  // shared
    if (frame % 20 == 7) listeners.push_back(event);
    if (frame < 200) log.push_back(frame);
    tenure::frame();
  }
}

PROGRAM(ids) {
  const tenure::Tracker tracker{"ids"};
  tracker.destroyed(-1);
  for (int frame = 0; frame < 1000; ++frame) {
    tracker.created(frame, frame % 2 == 0 ? 10 : 0);  // id
    if (frame == 0) tracker.describe(frame, "first");
    if (arguments[0] != nullptr) tracker.used(frame);
    tenure::frame();
  }
}

int main(int /*argc*/, char** argv) { return tenure::test::Program::run(argv); }
