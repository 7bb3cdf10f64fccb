// What the program says about objects, and the graves of those that may be missed.
#include "tracker/objects.hpp"

#include "tracker/pools.hpp"

namespace tenure::detail {
namespace {

template <class Edit>
void annotate(SlotRecords& slots, Slot slot, Edit edit) {
  const sanitizers::Unseen unseen;
  Note& note = slots.notes.ensure(slot);
  if ((slots.objects[slot].head.get().flags & capture::kNoted) == 0) {
    note.bytes = note.due = note.label.size = 0;
  }
  edit(note);
  slots.objects[slot].add_flags(capture::kNoted);
}

}  // namespace

void bury(const SlotRecords& slots, Slot slot) {
  const sanitizers::Unseen unseen;
  const std::size_t grave = records.burials++ % kMostGraves;
  records.graves.objects.ensure(grave) = slots.objects[slot];
  if ((slots.objects[slot].head.get().flags & capture::kNoted) != 0) {
    records.graves.notes.ensure(grave) = slots.notes[slot];
  }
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
