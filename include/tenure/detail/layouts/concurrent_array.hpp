// The layout of ConcurrentPool: a fixed array, and lanes through which threads use its slot table
// without meeting. A lane has a few slots set aside, and the requests that have yet to be flushed.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "tenure/detail/layouts/slot_array.hpp"
#include "tenure/detail/spin_lock.hpp"

namespace tenure::detail {

// The lane that this thread last found free. Threads that collide move apart, and stay so.
static thread_local unsigned favourite_lane = 0;

// Its holder may take it again, as a violation handler does that asks for the pool's size.
class TableLock {
 public:
  void lock() {
    const std::thread::id self = std::this_thread::get_id();
    if (holder_.load(std::memory_order_relaxed) != self) {
      lock_.lock();
      holder_.store(self, std::memory_order_relaxed);
    }
    ++depth_;
  }
  void unlock() {
    if (--depth_ != 0) return;
    holder_.store({}, std::memory_order_relaxed);
    lock_.unlock();
  }

 private:
  SpinLock lock_;
  unsigned depth_ = 0;
  std::atomic<std::thread::id> holder_;
};

class Lanes {
 public:
  struct Request {
    std::uint64_t fence;
    Slot slot;
  };
  struct alignas(128) Lane {
    TENURE_INLINE Slot take() { return next != end ? slots[next++] : kNoSlot; }
    // So that it is the next to be taken. False if the lane has no room.
    bool put_back(Slot slot) {
      if (next == 0) return false;
      slots[--next] = slot;
      return true;
    }
    void refill(SlotTable& table) {
      if (next != end) return;
      for (next = end = 0; end < std::size(slots) && table.has_room();) slots[end++] = table.take();
    }

    SpinLock lock;
    std::uint32_t next = 0, end = 0;    // of `slots`
    std::size_t added = 0, killed = 0;  // that the table has yet to count
    std::vector<Request> requests;
    Slot slots[64];
  };

  // Runs `work` on some lane, which it has to itself.
  template <class Work>
  TENURE_INLINE auto in_lane(Work work) {
    for (; !lanes_[favourite_lane % kLanes].lock.try_lock(); ++favourite_lane) {
      if (favourite_lane % kLanes == kLanes - 1) std::this_thread::yield();
    }
    Lane& lane = lanes_[favourite_lane % kLanes];
    const std::lock_guard lock(lane.lock, std::adopt_lock);
    return work(lane);
  }

  // These three need `table_lock`.

  // All lanes stand still meanwhile, or a death might be counted before its birth.
  void account(SlotTable& table) {
    std::size_t added = 0;
    std::size_t killed = 0;
    for (Lane& lane : lanes_) lane.lock.lock();
    for (Lane& lane : lanes_) {
      added += std::exchange(lane.added, 0);
      killed += std::exchange(lane.killed, 0);
      lane.lock.unlock();
    }
    table.account_for(added, killed);
  }

  void give_back_slots(SlotTable& table) {
    for (Lane& lane : lanes_) {
      const std::lock_guard lock(lane.lock);
      while (lane.next != lane.end) table.make_spare(lane.slots[--lane.end]);
    }
  }

  // Passes the requests to `accept`, until it refuses one.
  template <class Accept>
  void hand_in(Accept accept) {
    for (Lane& lane : lanes_) {
      const std::lock_guard lock(lane.lock);
      auto next = lane.requests.begin();
      const Rollback done{[&] { lane.requests.erase(lane.requests.begin(), next); }};
      while (next != lane.requests.end() && accept(next->slot, next->fence)) ++next;
    }
  }

  TableLock table_lock;                   // taken before a lane's
  std::atomic<std::size_t> admitted = 0;  // live objects, but only if the pool has a max_size

 private:
  static constexpr unsigned kLanes = 16;

  Lane lanes_[kLanes];
};

template <class T>
class ConcurrentArray : public SlotArray<T, false> {
 public:
  static constexpr bool kThreaded = true;
  static constexpr bool kConcurrent = true;

  struct WordAccess : std::atomic_ref<SlotTable::Word> {
    using atomic_ref::atomic_ref;
    // NOLINTNEXTLINE(misc-unconventional-assign-operator)
    void operator=(SlotTable::Word word) const { store(word, std::memory_order_release); }
  };

  // It reads only the words, so other threads may create and destroy meanwhile.
  template <class H, bool Const>
  class Walk {
   public:
    using Entry = detail::Entry<H, MaybeConst<Const, T>>;

    Walk() = default;
    Walk(const ConcurrentArray& array, const SlotTable& slots, std::size_t first, std::size_t last)
        : slot_(first - 1), last_(smaller(last, array.visible())) {
      if (last_ == 0) return;
      words_ = &slots.word_of(0);
      cells_ = reinterpret_cast<Cell*>(array.at(0));
    }

    TENURE_INLINE bool next() {
      while (++slot_ < last_) {
        word_ = WordAccess(words_[slot_]).load(std::memory_order_acquire);
        if (word_ >= 0) return true;
      }
      return false;
    }
    TENURE_INLINE Slot slot() const { return static_cast<Slot>(slot_); }
    TENURE_INLINE Entry entry() const {
      return {make_handle<H>(slot_, static_cast<std::uint32_t>(word_)),
              *reinterpret_cast<T*>(cells_ + slot_)};
    }

   private:
    using Cell = typename SlotLayout<T>::Cell;

    SlotTable::Word* words_ = nullptr;
    Cell* cells_ = nullptr;
    std::size_t slot_ = 0;
    std::size_t last_ = 0;
    SlotTable::Word word_ = {};
  };

  constexpr ConcurrentArray() = default;
  ConcurrentArray(ConcurrentArray&& other) noexcept { *this = std::move(other); }
  ConcurrentArray& operator=(ConcurrentArray&& other) noexcept {
    delete lanes_.exchange(other.lanes_.exchange(nullptr));
    visible_ = other.visible_.exchange(0);
    SlotArray<T, false>::operator=(std::move(other));
    return *this;
  }
  ~ConcurrentArray() { delete lanes_.load(); }

  // A call at -O0, which a debugger steps over; inlined, it would stop inside std::atomic.
  bool is_live(const SlotTable& slots, std::uint64_t index, std::uint64_t generation) const {
    return index < visible() && WordAccess(slots.word_of(index)).load(std::memory_order_acquire) ==
                                    static_cast<std::int64_t>(generation);
  }
  // Lets lookups see the slots that the table has set up.
  void show(const SlotTable& slots) {
    if (slots.used() != visible()) visible_.store(slots.used(), std::memory_order_release);
  }

  // Null before the first creation.
  TENURE_INLINE Lanes* lanes() const { return lanes_.load(std::memory_order_acquire); }
  TENURE_COLD Lanes* make_lanes() {
    auto* made = new Lanes;
    Lanes* found = nullptr;
    if (lanes_.compare_exchange_strong(found, made)) return made;
    delete made;
    return found;
  }

  // By clear(), whose destructors may create.
  void kill(Slot /*slot*/) { --lanes()->admitted; }

  template <class Accept>
  void settle(SlotTable& slots, Accept accept) {
    Lanes* all = lanes();
    if (all == nullptr) return;
    const std::lock_guard lock(all->table_lock);
    all->account(slots);
    all->hand_in(accept);
  }

 private:
  TENURE_INLINE std::size_t visible() const { return visible_.load(std::memory_order_acquire); }

  std::atomic<Lanes*> lanes_ = nullptr;
  std::atomic<std::size_t> visible_ = 0;
};

}  // namespace tenure::detail
