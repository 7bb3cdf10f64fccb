// What the program says about objects, what they wait for, and the graves of those that may be
// missed.
#include "tracker/objects.hpp"

#include "tracker/pools.hpp"

namespace tenure::detail {
namespace {

template <class Edit>
void annotate(SlotRecords& slots, Slot slot, Edit edit) {
  const sanitizers::Unseen unseen;
  Note& note = slots.notes.ensure(slot);
  if (!slots.objects[slot].has(capture::kNoted)) {
    note.bytes = note.due = note.label.size = 0;
  }
  edit(note);
  slots.objects[slot].add_flags(capture::kNoted);
}

void end_wait(const ObjectRecord& object, capture::Chore chore, Tick since) {
  const Tick now = records.clock.now;
  Ledger& ledger = *records.stacks[object.head.get().stack].ledger;
  ledger.services[chore].note(now, records.clock.between(since, now));
}

}  // namespace

void record_request(SlotRecords& slots, Slot slot) {
  slots.ties.ensure(slot).flushed = 0;
  std::atomic_thread_fence(std::memory_order_release);
  slots.objects[slot].add_flags(capture::kWaiting);
}

void record_flush(SlotRecords& slots, Slot slot) {
  const ObjectRecord& object = slots.objects[slot];
  if (!object.has(capture::kWaiting)) return;
  slots.ties[slot].flushed = records.clock.now;
  end_wait(object, capture::kFlush, object.last_event);
}

void record_construction(SlotRecords& slots, Slot slot) {
  ObjectRecord& object = slots.objects[slot];
  if (!object.has(capture::kUnconstructed)) return;
  ObjectRecord::Head head = object.head;
  head.flags ^= capture::kUnconstructed;
  object.head = head;
  object.use(records.clock.now);
  end_wait(object, capture::kConstruct, object.born);
}

void record_collection(SlotRecords& slots, Slot slot) {
  const ObjectRecord& object = slots.objects[slot];
  if (object.has(capture::kCounted)) end_wait(object, capture::kCollect, slots.ties[slot].released);
}

[[gnu::flatten]] void bury(const SlotRecords& slots, Slot slot) {
  const sanitizers::Unseen unseen;
  const std::size_t grave = records.burials++ % kMostGraves;
  records.graves.objects.ensure(grave) = slots.objects[slot];
  if (slots.objects[slot].has(capture::kNoted)) {
    records.graves.notes.ensure(grave) = slots.notes[slot];
  }
  if (slots.objects[slot].has(capture::kCounted) || slots.objects[slot].has(capture::kWaiting)) {
    records.graves.ties.ensure(grave) = slots.ties[slot];
  }
  if (records.holders.size() != 0) records.grave_homes.ensure(grave) = {slots.id, slot};
}

void Observer::describe(Slot slot, Text label, std::uint64_t bytes) const {
  annotate(*record_->slots, slot, [&](Note& note) {
    note.label.assign(label);
    note.bytes = bytes;
  });
}

void Observer::keep(Slot slot) const { record_->object(slot).add_flags(capture::kKept); }

void Observer::expect_destroyed(Slot slot) const {
  annotate(*record_->slots, slot, [](Note& note) {
    if (note.due == 0) note.due = records.clock.now;
  });
}

}  // namespace tenure::detail
