// A record for each counted reference. Any frame may be the last, and what follows it a tidy exit,
// so a record outlasts its reference until the next frame, and for longer if the reference was old.
#include "tracker/holders.hpp"

#include <deque>
#include <vector>

#include "tenure/detail/holder.hpp"
#include "tracker/stacks.hpp"

namespace tenure::detail {

// Records go to and from a thread in batches, so that it seldom takes the lock.
struct HolderCache {
  std::vector<HolderRecord*> spare, dropped;  // neither grows beyond what is reserved
  Memo<PathId, 1024> known_paths;
  Memo<bool, 256> known_drops;
  Locator locator;
};

namespace {

constexpr std::size_t kBatch = 32;

struct Stock {
  std::vector<HolderRecord*> spare;
  std::deque<HolderRecord*> recent, remembered;  // the first to be dropped come first
};

// Without frames, a capture ends in mid-tick. What happens while it is written belongs to the next
// tick, and so must all that follows.
Tick present() {
  if (records.writing_until > records.clock.now) [[unlikely]] {
    const TrackerLock lock;
    records.clock.now = std::max<Tick>(records.clock.now, records.writing_until);
  }
  return records.clock.now;
}

// Inverted, lest LeakSanitizer take the record for a pointer to the block that the reference is in.
std::uintptr_t disguised(const Holder* address) {
  return ~reinterpret_cast<std::uintptr_t>(address);
}

// The innermost, if this thread is running an object's destructor.
const Change* destruction_on(const ThreadState* thread) {
  const Change* innermost = nullptr;
  pools.for_each([&](PoolRecord& pool) {
    if (atomically(pool.turns.holder()).load(std::memory_order_relaxed) != thread) return;
    if (innermost == nullptr || std::less()(pool.change, innermost)) innermost = pool.change;
  });
  return innermost != nullptr && innermost->running == Change::Running::destructor ? innermost
                                                                                   : nullptr;
}

bool is_destructing(const ThreadState* thread) { return destruction_on(thread) != nullptr; }

// A reference that a destructor drops was in memory that the object owned, such as a vector's. One
// to the object itself is more likely an entry in some registry.
TENURE_OUTLINE Ownership infer_owner(const HolderRecord& holder, ThreadState& thread) {
  // A stack that once had no destructor on it never has, which spares asking every pool.
  const std::uint64_t hash = thread.stack.hash(__builtin_frame_address(0), code_epoch);
  if (!thread.holders->known_drops.get<is_destructing>(hash, &thread)) return {};
  const Change* change = destruction_on(&thread);
  if (change == nullptr) return {};
  const ObjectId dying = change->pool->slots->id_of(change->slot);
  return dying.home == holder.target.home ? Ownership{} : Ownership{dying, true};
}

// Before a reference first leaves its address in a tick, notes whose it was as the tick began.
void leave(HolderRecord& holder, Locator& locator, Tick now) {
  holder.former = {locator.object_around(~holder.address.get()), false};
  holder.former_since = holder.arrived;
  std::atomic_thread_fence(std::memory_order_release);
  holder.arrived = now;
  std::atomic_thread_fence(std::memory_order_release);
}

// These two need the tracker's lock.

void hand_in(HolderCache& cache) {
  auto& stock = immortal<Stock>();
  for (HolderRecord* holder : cache.dropped) {
    holder->is_fleeting() ? stock.spare.push_back(holder) : stock.recent.push_back(holder);
  }
  cache.dropped.clear();

  Tick horizon = records.clock.now;
  std::atomic_thread_fence(std::memory_order_seq_cst);
  if (const Tick until = records.writing_until) horizon = std::min(horizon, until);
  for (; !stock.recent.empty() && stock.recent[0]->dropped < horizon; stock.recent.pop_front()) {
    HolderRecord* holder = stock.recent.front();
    holder->remembered ? stock.remembered.push_back(holder) : stock.spare.push_back(holder);
  }
}

// The remembered get two records in three, so that memory follows the references that are alive.
HolderRecord* spare_record() {
  auto& stock = immortal<Stock>();
  HolderRecord* holder = nullptr;
  if (!stock.spare.empty()) {
    holder = stock.spare.back();
    stock.spare.pop_back();
  } else if (3 * stock.remembered.size() > 2 * std::size_t{records.holders.size()}) {
    holder = stock.remembered.front();
    stock.remembered.pop_front();
    Relaxed<Tick>& forgotten = records.stacks[holder->target_stack].holders_forgotten;
    forgotten = std::max(forgotten.get(), holder->dropped.get());
    holder->remembered = false;
  } else {
    holder = &records.holders[records.holders.add([](HolderRecord&) {})];
  }
  return holder;
}

TENURE_COLD void restock(ThreadState& thread) {
  const TrackerLock lock;
  if (thread.holders == nullptr) {
    thread.holders = new HolderCache();
    thread.holders->spare.reserve(2 * kBatch);
    thread.holders->dropped.reserve(kBatch);
  }
  hand_in(*thread.holders);
  while (thread.holders->spare.size() < kBatch) thread.holders->spare.push_back(spare_record());
}

TENURE_INLINE ThreadState& stocked_thread() {
  ThreadState& thread = this_thread();
  if (thread.holders == nullptr) restock(thread);
  return thread;
}

// `frame` is that of the calling function, which so must not end in this call.
TENURE_INLINE HolderRecord* add_holder(const HolderTarget& target, const Site& site,
                                       const Holder* at, const void* frame) {
  ThreadState& thread = stocked_thread();
  const std::uint64_t hash = thread.stack.hash(frame, hash_of(site));
  const PathId path = thread.holders->known_paths.get<learn_path>(hash, &site, frame);
  if (thread.holders->spare.empty()) restock(thread);
  HolderRecord& holder = *thread.holders->spare.back();
  thread.holders->spare.pop_back();

  const Tick now = present();
  holder.born = 0;
  std::atomic_thread_fence(std::memory_order_release);
  static_cast<HolderTarget&>(holder) = target;
  holder.path = path;
  holder.address = disguised(at);
  holder.arrived = holder.former_since = now;
  holder.dropped = 0;
  std::atomic_thread_fence(std::memory_order_release);
  holder.born = now;
  return &holder;
}

}  // namespace

Ownership owner_at(const HolderRecord& holder, Tick limit, Locator& locator) {
  if (holder.arrived < limit && holder.dropped == 0) {
    const ObjectId around = locator.object_around(~holder.address.get());
    std::atomic_thread_fence(std::memory_order_acquire);
    if (holder.arrived < limit) return {around, false};
  }
  const Ownership former = holder.former;
  std::atomic_thread_fence(std::memory_order_acquire);
  return holder.former_since < limit ? former : Ownership{};
}

HolderRecord* Holder::hold(PoolRecord* pool, Slot slot, const Site& site, Holder* at) noexcept {
  SlotRecords& slots = *pool->slots;
  ObjectRecord& object = slots.objects[slot];
  Ties& ties = slots.ties.ensure(slot);
  if (!object.has(capture::kCounted)) {
    ties.released = object.born;
    ties.forgotten = 0;
    ++ties.serial;
    std::atomic_thread_fence(std::memory_order_release);
    object.add_flags(capture::kCounted);
  }
  const HolderTarget target{&ties, slots.id_of(slot), ties.serial, object.head.get().stack};
  return add_holder(target, site, at, __builtin_frame_address(0));
}

HolderRecord* Holder::copy(const HolderRecord* original, const Site& site, Holder* at) noexcept {
  return add_holder(*original, site, at, __builtin_frame_address(0));
}

void Holder::moved(HolderRecord* record, Holder* to) noexcept {
  const Tick now = present();
  if (record->arrived < now) leave(*record, stocked_thread().holders->locator, now);
  record->address = disguised(to);
}

void Holder::drop(HolderRecord* record) noexcept {
  ThreadState& thread = stocked_thread();
  HolderCache& cache = *thread.holders;
  const Tick now = present();
  if (record->arrived < now) leave(*record, cache.locator, now);
  if (record->born < now && !record->former.object) record->former = infer_owner(*record, thread);
  record->remembered = outlasted(record->born, now, 256);
  record->dropped = now;
  if (Ties& ties = *record->ties; ties.serial == record->serial) {
    if (ties.released < now) ties.released = now;
    if (!record->is_fleeting() && !record->remembered) ties.forgotten = now;
  }

  if (record->is_fleeting() && cache.spare.size() < 2 * kBatch)
    return cache.spare.push_back(record);
  cache.dropped.push_back(record);
  if (cache.dropped.size() < kBatch) return;
  const TrackerLock lock;
  hand_in(cache);
}

}  // namespace tenure::detail
