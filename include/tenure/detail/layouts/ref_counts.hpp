// How many Refs name each object of a SharedPool, and which objects have lost their last one. It
// lives until the pool and all of its Refs are gone.
//
// The last Ref does not take its count away. It hands the count over, by setting the object's bit
// in `dropped`, and the collector subtracts it. So dropping takes one atomic operation, collecting
// takes none, and an object that lock() has revived meanwhile is simply found with a count left.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <mutex>
#include <utility>

#include "tenure/detail/layouts/layout.hpp"
#include "tenure/detail/one_thread.hpp"
#include "tenure/detail/spin_lock.hpp"

namespace tenure::detail {

// Arrays that double: chunk 0 has the slots [0, 64), and chunk n > 0 has [32 << n, 64 << n).
constexpr std::size_t kChunks = 27;
constexpr std::size_t chunk_start(std::size_t chunk) {
  return chunk != 0 ? std::size_t{32} << chunk : 0;
}
constexpr std::size_t chunk_size(std::size_t chunk) { return larger(64, chunk_start(chunk)); }

// One such array, with an element for every `Slots` slots.
template <class Element, std::size_t Slots>
class Chunked {
 public:
  TENURE_INLINE Element* at(Slot slot) const {
    const std::uintptr_t origin = origins_[highest_bit(slot | 63) - 5];
    return reinterpret_cast<Element*>(origin + slot / Slots * sizeof(Element));
  }
  const Block& block(std::size_t chunk) const { return blocks_[chunk]; }
  void set(std::size_t chunk, Block block) {
    origins_[chunk] = reinterpret_cast<std::uintptr_t>(block.data()) -
                      chunk_start(chunk) / Slots * sizeof(Element);
    blocks_[chunk] = take(block);
  }

 private:
  std::uintptr_t origins_[kChunks] = {};  // where element 0 would be if the chunk began with it
  Block blocks_[kChunks];
};

class RefCounts {
 public:
  // A word is a count, in units of kOne, and these flags.
  static constexpr std::uint32_t kDead = 1;  // the handle is dead, so the Refs are empty
  static constexpr std::uint32_t kHusk = 2;  // the object is gone too; its slot waits for the Refs
  static constexpr std::uint32_t kOne = 4;

  // 64 slots. A Ref points to its object's group, and so needs nothing that moves.
  struct Group {
    TENURE_INLINE void add(Slot slot) { add_relaxed(words[slot % 64], kOne); }
    // A call at -O0, which a debugger steps over; inlined, it would stop inside std::atomic.
    bool is_dead(Slot slot) const {
      return (words[slot % 64].load(std::memory_order_relaxed) & kDead) != 0;
    }
    template <class T>
    TENURE_INLINE T* object(Slot slot) const {
      return reinterpret_cast<T*>(static_cast<typename SlotLayout<T>::Cell*>(objects) + slot % 64);
    }

    TENURE_INLINE void drop(Slot slot) {
      std::atomic<std::uint32_t>& word = words[slot % 64];
      for (std::uint32_t seen = word.load(std::memory_order_acquire); seen >= 2 * kOne;) {
        if (try_replace(word, seen, seen - kOne)) return;
      }
      // Once the bit is set the pool may free this group, so nothing follows.
      const std::uint64_t bit = std::uint64_t{1} << slot % 64;
      for (std::uint64_t bits = dropped.load(std::memory_order_relaxed); bits != 0;) {
        if (try_replace(dropped, bits, bits | bit)) return;
      }
      owner->list(*this, bit);
    }

    RefCounts* owner;
    void* objects;
    std::atomic<std::uint64_t> dropped;  // a group with any is in a list
    Group* next;
    Slot first;
    std::atomic<std::uint32_t> words[64];
  };

  RefCounts(const PoolCore& its_core, const Observer& its_observer)
      : core(&its_core), observer(&its_observer), name(Text(its_core.name)) {}

  // All of the following is for the thread that may change the pool.

  // The group must have been prepared.
  TENURE_INLINE Group& group_of(Slot slot) const { return *groups_.at(slot); }
  TENURE_INLINE std::atomic<std::uint32_t>& word_of(Slot slot) const {
    return group_of(slot).words[slot % 64];
  }
  TENURE_INLINE std::size_t prepared() const { return prepared_; }

  // From the default heap, as the pool's allocator need not outlive the Refs.
  void add_chunk(std::size_t chunk) {
    groups_.set(chunk, Block::of<Group>({}, chunk_size(chunk) / 64));
  }
  void remove_chunk(std::size_t chunk) {
    groups_.set(chunk, {});
    prepared_ = smaller(prepared_, chunk_start(chunk));
  }
  // Sets up the next group, whose first object is at `objects`.
  void prepare(void* objects) {
    const auto first = static_cast<Slot>(prepared_);
    ::new (&group_of(first)) Group{this, objects, 0, nullptr, first, {}};
    prepared_ += 64;
  }

  // Takes over the counts of the next objects that have been dropped, up to one that has no Ref
  // left. Returns its slot and its flags, or kNoSlot.
  TENURE_INLINE std::pair<Slot, std::uint32_t> next_unheld() {
    while (batch_ != 0 || take_batch()) {
      const unsigned at = lowest_bit(batch_);
      batch_ &= batch_ - 1;
      if (const std::uint32_t left = subtract(batch_group_->words[at]); left < kOne) {
        return {batch_group_->first + at, left};
      }
    }
    return {kNoSlot, 0};
  }

  bool is_pending(Slot slot) const {
    const Group& group = group_of(slot);
    const std::uint64_t bits = group.dropped | (&group == batch_group_ ? batch_ : 0);
    return (bits >> slot % 64 & 1) != 0 && group.words[slot % 64] == kOne;
  }

  std::size_t count_pending() {
    std::size_t count = 0;
    const auto add = [&](const Group& group, std::uint64_t bits) {
      for (; bits != 0; bits &= bits - 1) count += group.words[lowest_bit(bits)] == kOne ? 1U : 0U;
    };
    if (batch_ != 0) add(*batch_group_, batch_);
    for (const Group* group : {in_turn_, first_listed()}) {
      for (; group != nullptr; group = group->next) add(*group, group->dropped);
    }
    return count;
  }

  // Calls `release` with the slot of each husk that has no Ref left, and leaves the rest dropped.
  template <class Release>
  void release_husks(Release release) {
    const auto sift = [&](Group& group, std::uint64_t bits) {
      std::uint64_t released = 0;
      for (; bits != 0; bits &= bits - 1) {
        const unsigned at = lowest_bit(bits);
        if (group.words[at] != kOne + kHusk + kDead) continue;
        released |= std::uint64_t{1} << at;
        release(group.first + at);
      }
      return ~released;
    };
    if (batch_ != 0) batch_ &= sift(*batch_group_, batch_);
    const std::lock_guard lock(lock_);
    for (Group** link : {&in_turn_, &listed_}) {
      while (*link != nullptr) {
        Group& group = **link;
        if ((group.dropped &= sift(group, group.dropped)) == 0) {
          *link = group.next;
        } else {
          link = &group.next;
        }
      }
    }
  }

  // The pool is gone. This deletes itself, now or when the last Ref goes.
  void abandon() {
    core = nullptr;
    lock_.lock();
    for (std::size_t first = 0; first < prepared_; first += 64) {
      Group& group = group_of(static_cast<Slot>(first));
      const std::uint64_t bits = group.dropped.exchange(0) | (&group == batch_group_ ? batch_ : 0);
      for (unsigned at = 0; at < 64; ++at) {
        std::atomic<std::uint32_t>& word = group.words[at];
        if (((bits >> at & 1) != 0 ? subtract(word) : word.load()) < kOne) continue;
        word |= kDead;
        ++orphans_;
      }
    }
    abandoned_ = true;
    unlock_or_delete();
  }

  // Of the pool, wherever it has moved to. `core` is null once it is gone.
  const PoolCore* core;
  const Observer* observer;
  const Name name;

 private:
  // Takes away a count that was handed over. If it is the only one, no Ref is there to race with.
  TENURE_INLINE static std::uint32_t subtract(std::atomic<std::uint32_t>& word) {
    const std::uint32_t seen = word.load(std::memory_order_acquire);
    if (seen >= 2 * kOne) return word.fetch_sub(kOne, std::memory_order_acq_rel) - kOne;
    word.store(seen - kOne, std::memory_order_relaxed);
    return seen - kOne;
  }

  TENURE_OUTLINE void list(Group& group, std::uint64_t bit) {
    lock_.lock();
    if (abandoned_) {
      --orphans_;
    } else if (group.dropped.fetch_or(bit, std::memory_order_acq_rel) == 0) {
      group.next = std::exchange(listed_, &group);
    }
    unlock_or_delete();
  }

  void unlock_or_delete() {
    const bool last = abandoned_ && orphans_ == 0;
    lock_.unlock();
    if (last) delete this;
  }

  Group* first_listed() {
    const std::lock_guard lock(lock_);
    return listed_;
  }

  bool take_batch() {
    const std::lock_guard lock(lock_);
    if (in_turn_ == nullptr) in_turn_ = std::exchange(listed_, nullptr);
    if (in_turn_ == nullptr) return false;
    batch_group_ = std::exchange(in_turn_, in_turn_->next);
    batch_ = batch_group_->dropped.exchange(0, std::memory_order_acq_rel);
    return true;
  }

  Chunked<Group, 64> groups_;
  std::size_t prepared_ = 0;  // slots
  // The list as it once was. It is finished first, lest new garbage keep a budget from the old.
  Group* in_turn_ = nullptr;
  Group* batch_group_ = nullptr;
  std::uint64_t batch_ = 0;  // dropped bits that the collector has taken and not yet reached

  SpinLock lock_;  // for what follows
  Group* listed_ = nullptr;
  bool abandoned_ = false;
  std::size_t orphans_ = 0;  // objects whose Refs have outlived the pool
};

}  // namespace tenure::detail
