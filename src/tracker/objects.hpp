// The birth and death of an object, as the records have them.
#pragma once

#include <mutex>

#include "tracker/records.hpp"
#include "tracker/scopes.hpp"

namespace tenure::detail {

void bury(const SlotRecords& slots, Slot slot);

// Runs `update`, which changes a stack's counts, after bringing its series up to date.
template <class Update>
void update_counts(StackRecord& stack, Update update) {
  const auto run = [&] {
    if (stack.series_base != records.clock.base) [[unlikely]] {
      stack.series_base = records.clock.base;
      stack.series.filled = stack.series.shift = 0;
    }
    stack.series.extend(records.clock.since_start(records.clock.now), stack.live);
    update(*stack.ledger);
  };
  if (!stack.ledger->shared) [[likely]] {
    return run();
  }
  const sanitizers::Unseen unseen;
  const std::lock_guard lock(stack.ledger->lock);
  run();
}

template <class Count>
void count_up(Relaxed<Count>& live, Relaxed<Count>& peak) {
  const Count count = live + 1;
  live = count;
  if (count > peak) peak = count;
}

inline void record_birth(SlotRecords& slots, Slot slot, StackRecord& stack, ScopeId scope) {
  ObjectRecord& object = slots.objects[slot];
  const StackId previous = object.head.get().stack;
  if (previous != 0 && worth_remembering(object, previous)) bury(slots, slot);

  const Tick now = records.clock.now;
  object.head = ObjectRecord::Head{};
  std::atomic_thread_fence(std::memory_order_release);
  object.born = object.used = object.used_before = now;
  object.last_event = 0;
  object.scope = scope;
  std::atomic_thread_fence(std::memory_order_release);
  object.head = ObjectRecord::Head{stack.id & 0xffffff, capture::kObject};

  update_counts(stack, [&](Ledger& ledger) {
    if (std::exchange(stack.last_birth, now) != now && stack.occasions++ == 0) {
      stack.first_birth = now;
    }
    count_up(stack.live, stack.peak);
    count_up(ledger.live, ledger.peak);
    ledger.created = ledger.created + 1;
  });
}

// How long before `tick` an object was last visited, as a bucket. A visit in that tick is passed
// over.
inline std::uint8_t visit_gap_at(const ObjectRecord& object, Tick tick) {
  const Tick last = object.last_event;
  if (last == 0) return capture::kNever;
  return last < tick ? capture::bucket_of(tick - last) : object.history.get().visit_gap;
}

inline void record_death(ObjectRecord& object, SiteId site) {
  const Clock& clock = records.clock;
  const Tick now = clock.now;
  const StackId id = object.head.get().stack;
  object.history = ObjectRecord::History{id & 0xffffff, visit_gap_at(object, now)};
  object.death_site = site;
  object.last_event = now;
  object.add_flags(capture::kDead);

  StackRecord& stack = records.stacks[id];
  update_counts(stack, [&](Ledger& ledger) {
    stack.live = stack.live - 1;
    ledger.live = ledger.live - 1;
    const Tick last_use = object.used == now ? object.used_before : object.used;
    ++stack.lifetimes[capture::bucket_of(clock.between(object.born, now))];
    ++stack.idle_at_death[capture::bucket_of(clock.between(last_use, now))];
    if (object.scope != 0) ++stack.scope_lags[capture::bucket_of(leave(object.scope))];
  });
}

}  // namespace tenure::detail
