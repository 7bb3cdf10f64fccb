// The birth and death of an object, as the records have them.
#pragma once

#include <mutex>

#include "tracker/records.hpp"
#include "tracker/scopes.hpp"

namespace tenure::detail {

void bury(const SlotRecords& slots, Slot slot);

// Just after record_death(), for an object that destroy_later() leaves waiting.
void record_request(SlotRecords& slots, Slot slot);
// These three end an object's wait, and do nothing if it is not of the kind that has one.
void record_flush(SlotRecords& slots, Slot slot);
void record_construction(SlotRecords& slots, Slot slot);
void record_collection(SlotRecords& slots, Slot slot);

// Runs `update`, which changes a stack's counts, after bringing its series up to date.
template <class Update>
TENURE_OUTLINE void prepare_and_update(StackRecord& stack, Tick now, Update update) {
  const auto run = [&] {
    if (stack.series_base != records.clock.base) {
      stack.series_base = records.clock.base;
      stack.series.filled = stack.series.shift = 0;
    }
    stack.series.extend(records.clock.since_start(now), stack.live);
    update(stack, now);
  };
  if (!stack.ledger->shared) {
    stack.ready_at = now;
    return run();
  }
  const sanitizers::Unseen unseen;
  const std::lock_guard lock(stack.ledger->lock);
  run();
}

template <class Update>
TENURE_INLINE void update_counts(StackRecord& stack, Tick now, Update update) {
  if (stack.ready_at == now) [[likely]] {
    return update(stack, now);
  }
  prepare_and_update(stack, now, update);
}

template <class Count>
void count_up(Relaxed<Count>& live, Relaxed<Count>& peak) {
  const Count count = live + 1;
  live = count;
  if (count > peak) peak = count;
}

TENURE_INLINE void record_birth(SlotRecords& slots, Slot slot, StackRecord& birthplace,
                                ScopeId scope) {
  ObjectRecord& object = slots.objects[slot];
  const StackId previous = object.head.get().stack;
  if (previous != 0 && worth_remembering(object, previous)) bury(slots, slot);

  const Tick tick = records.clock.now;
  object.head = ObjectRecord::Head{};
  std::atomic_thread_fence(std::memory_order_release);
  object.born = tick;
  object.used = tick;
  object.used_before = tick;
  object.last_event = 0;
  object.scope = scope;
  std::atomic_thread_fence(std::memory_order_release);
  object.head = ObjectRecord::Head{birthplace.id & 0xffffff, capture::kObject};

  update_counts(birthplace, tick, [](StackRecord& stack, Tick now) {
    if (stack.last_birth != now) {
      stack.last_birth = now;
      if (stack.occasions++ == 0) stack.first_birth = now;
    }
    Ledger& ledger = *stack.ledger;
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

TENURE_INLINE void record_death(ThreadState& thread, ObjectRecord& object, SiteId site) {
  const Tick tick = records.clock.now;
  const ObjectRecord::Head head = object.head;
  object.history = ObjectRecord::History{head.stack, visit_gap_at(object, tick)};
  object.death_site = site;
  object.last_event = tick;
  object.add_flags(capture::kDead);

  update_counts(records.stacks[head.stack], tick, [&](StackRecord& stack, Tick now) {
    const auto bucket_since = [&](Tick then) {
      return capture::bucket_of(records.clock.between(then, now));
    };
    const Tick used = object.used;
    stack.live = stack.live - 1;
    stack.ledger->live = stack.ledger->live - 1;
    ++stack.lifetimes[bucket_since(object.born)];
    ++stack.idle_at_death[bucket_since(used == now ? object.used_before.get() : used)];
    if (const ScopeId scope = object.scope)
      ++stack.scope_lags[capture::bucket_of(leave(thread, scope))];
  });
}

}  // namespace tenure::detail
