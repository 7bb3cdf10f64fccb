// The layout of SharedPool: chunks that double in size and never move, and a count for each slot.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "tenure/detail/layouts/layout.hpp"
#include "tenure/detail/layouts/ref_counts.hpp"
#include "tenure/ref.hpp"

namespace tenure::detail {

template <class T>
class CountedChunks : public SlotLayout<T> {
  using Cell = typename SlotLayout<T>::Cell;
  using Object = std::remove_const_t<T>;

 public:
  static constexpr bool kGrows = true;
  static constexpr bool kMoves = false;
  static constexpr bool kThreaded = true;

  template <class H>
  using Created = Ref<T, H>;

  // It finds the table anew at each step, as the loop may make the pool grow.
  template <class H, bool Const>
  class Walk {
   public:
    using Entry = detail::Entry<H, MaybeConst<Const, T>>;

    Walk() = default;
    TENURE_INLINE Walk(const CountedChunks& chunks, const SlotTable& slots, std::size_t first,
                       std::size_t last)
        : cursor_(slots, first, last), counts_(chunks.counts()) {}

    TENURE_INLINE bool next() {
      if (counts_ == nullptr) return false;
      cursor_.follow(counts_->core->slots);
      return cursor_.next_live();
    }
    TENURE_INLINE Slot slot() const { return cursor_.slot(); }
    TENURE_INLINE Entry entry() const {
      return {make_handle<H>(cursor_.slot(), cursor_.live_generation()),
              *counts_->group_of(cursor_.slot()).template object<T>(cursor_.slot())};
    }

   private:
    SlotTable::Cursor cursor_;
    const RefCounts* counts_ = nullptr;
  };

  constexpr CountedChunks() = default;
  CountedChunks(CountedChunks&& other) noexcept { *this = std::move(other); }
  CountedChunks& operator=(CountedChunks&& other) noexcept {
    if (counts_ != nullptr) counts_->abandon();
    counts_ = take(other.counts_);
    delete std::exchange(chunks_, take(other.chunks_));
    husks_ = take(other.husks_);
    husks_left_ = take(other.husks_left_);
    return *this;
  }
  ~CountedChunks() {
    delete chunks_;
    if (counts_ != nullptr) counts_->abandon();
  }

  void follow(const PoolCore& core, const Observer& observer) {
    if (counts_ == nullptr) return;
    counts_->core = &core;
    counts_->observer = &observer;
  }

  TENURE_INLINE RefCounts* counts() const { return counts_; }
  std::size_t capacity() const { return chunks_ != nullptr ? chunk_start(chunks_->size) : 0; }
  TENURE_INLINE std::size_t held_slots() const { return husks_; }

  TENURE_INLINE Object* at(Slot slot) const {
    Cell* cell = chunks_->at(slot);
    TENURE_ASSUME(cell != nullptr);  // a lease of it is not empty
    return reinterpret_cast<Object*>(cell);
  }

  // The slot that an address lies in, or kNoSlot. Half of all slots are in the last chunk.
  Slot slot_at(const void* address) const {
    for (std::size_t chunk = chunks_ != nullptr ? chunks_->size : 0; chunk-- != 0;) {
      const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(address) -
                                    reinterpret_cast<std::uintptr_t>(chunks_->block(chunk).data());
      if (offset >= chunk_size(chunk) * sizeof(Cell)) continue;
      if (offset % sizeof(Cell) >= sizeof(T)) break;
      return static_cast<Slot>(chunk_start(chunk) + offset / sizeof(Cell));
    }
    return kNoSlot;
  }

  TENURE_INLINE void add(Slot slot) {
    if (slot >= counts_->prepared()) [[unlikely]] {
      prepare(slot);
    }
  }
  template <class... Args>
  TENURE_INLINE void construct(Slot slot, Args&&... args) {
    detail::build<T>(at(slot), static_cast<Args&&>(args)...);
  }

  // The first Ref to an object, which no other thread can know of yet, and a further one.
  template <class H>
  TENURE_INLINE Ref<T, H> adopt(H handle, const Site& site) {
    RefCounts::Group& group = counts_->group_of(static_cast<Slot>(handle.index()));
    group.words[handle.index() % 64].store(RefCounts::kOne, std::memory_order_relaxed);
    return {group, handle, site};
  }
  template <class H>
  TENURE_INLINE Ref<T, H> lock(H handle, const Site& site) const {
    RefCounts::Group& group = counts_->group_of(static_cast<Slot>(handle.index()));
    group.add(static_cast<Slot>(handle.index()));
    return {group, handle, site};
  }

  // The slot of a live object that has no Ref, or kNoSlot. It frees the husks that it passes.
  TENURE_INLINE Slot next_pending(SlotTable& slots) {
    while (counts_ != nullptr) {
      const auto [slot, flags] = counts_->next_unheld();
      if (flags == 0) return slot;
      if ((flags & RefCounts::kHusk) != 0) free_husk(slot, slots);
    }
    return kNoSlot;
  }

  TENURE_INLINE void kill(Slot slot) { flag(slot, RefCounts::kDead); }
  TENURE_INLINE void destruct(Slot slot) { at(slot)->~T(); }

  // Refs that are left need the slot's word, so no other object may have it yet.
  TENURE_INLINE bool remove(Slot slot, Change& /*change*/) {
    if (flag(slot, RefCounts::kHusk)) [[unlikely]] {
      ++husks_;
      return false;
    }
    return true;
  }

  // So that a pool whose objects all end in destroy() does not grow for want of a collect().
  void reclaim(SlotTable& slots, bool eagerly) {
    if (husks_ == 0 || (!eagerly && husks_ < husks_left_ + slots.capacity() / 8)) return;
    counts_->release_husks([&](Slot slot) { free_husk(slot, slots); });
    husks_left_ = husks_;
  }

  bool resize(std::size_t slots, const PoolCore& core, const Observer& observer, Change& change) {
    if (chunks_ == nullptr) chunks_ = new Chunks;
    if (counts_ == nullptr) counts_ = new RefCounts(core, observer);
    for (std::size_t& chunk = chunks_->size; chunk_start(chunk) < slots; ++chunk) {
      Block block = allocate_array<Cell>(core.options.allocator, chunk_size(chunk));
      if (!block) return false;
      counts_->add_chunk(chunk);
      change.attach(this->storage(block, chunk_start(chunk), chunk_size(chunk)));
      chunks_->set(chunk, take(block));
    }
    for (std::size_t& size = chunks_->size; size != 0 && chunk_start(size - 1) >= slots;) {
      change.detach(chunk_start(--size));
      counts_->remove_chunk(size);
      chunks_->set(size, {});
    }
    return true;
  }

 private:
  struct Chunks : Chunked<Cell, 1> {
    std::size_t size = 0;
  };

  TENURE_OUTLINE void prepare(Slot slot) {
    while (slot >= counts_->prepared())
      counts_->prepare(at(static_cast<Slot>(counts_->prepared())));
  }

  void free_husk(Slot slot, SlotTable& slots) {
    counts_->word_of(slot).store(0, std::memory_order_relaxed);
    slots.release(slot, slots.generation_of(slot));
    husks_left_ = smaller(husks_left_, --husks_);
  }

  // Sets a flag if the slot has a count, and else clears all. Only this thread brings one to zero.
  TENURE_INLINE bool flag(Slot slot, std::uint32_t bit) {
    std::atomic<std::uint32_t>& word = counts_->word_of(slot);
    if (word.load(std::memory_order_relaxed) < RefCounts::kOne) [[likely]] {
      word.store(0, std::memory_order_relaxed);
      return false;
    }
    word.fetch_or(bit, std::memory_order_relaxed);
    return true;
  }

  RefCounts* counts_ = nullptr;
  Chunks* chunks_ = nullptr;
  std::size_t husks_ = 0;
  std::size_t husks_left_ = 0;  // by the last reclaim()
};

}  // namespace tenure::detail
