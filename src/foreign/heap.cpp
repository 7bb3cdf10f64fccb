// The blocks of TrackedResource and TrackedAllocator. Each lies between two guards:
//
//   | padding for alignment | front guard | the caller's bytes | back guard |
#include "foreign/heap.hpp"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <optional>

#include "foreign/id_table.hpp"
#include "tenure/detail/heap.hpp"
#include "violations/stories.hpp"

namespace tenure::detail {
namespace {

constexpr char kGuard = '\xfd';
constexpr std::size_t kMostAlignment = kGranule << 23;

struct Piece {
  Piece(std::uint64_t address, const IdTable::Entry& its)
      : data(reinterpret_cast<char*>(address)), entry(its) {}

  static std::size_t extent(std::size_t bytes, std::size_t alignment) {
    return std::max(alignment, kGranule) + (bytes + 2 * kGranule - 1) / kGranule * kGranule;
  }
  std::size_t alignment() const { return std::size_t{1} << entry.alignment_log; }
  std::size_t extent() const { return extent(entry.bytes, alignment()); }
  char* start() const { return data - entry.front_granules * kGranule; }
  bool holds(const void* address) const {
    return static_cast<std::size_t>(static_cast<const char*>(address) - start()) < extent();
  }

  // The offset from `data` of a guard byte that was written to.
  TENURE_UNSANITIZED std::optional<std::ptrdiff_t> damage() const {
    using Word [[gnu::aligned(1), gnu::may_alias]] = std::uint64_t;
    for (const char* guard : {data + entry.bytes, data - kGranule}) {
      const auto* words = reinterpret_cast<const Word*>(guard);
      if (words[0] == 0xfdfdfdfdfdfdfdfd && words[1] == words[0]) continue;
      while (*guard == kGuard) ++guard;
      return guard - data;
    }
    return std::nullopt;
  }

  char* data;
  IdTable::Entry entry;
  IdTable::Life life;
};

void unpoison(const Piece& piece) {
  if (sanitizers::has_address_sanitizer()) sanitizers::unpoison(piece.start(), piece.extent());
}

void return_to(const Allocator& upstream, const Piece& piece) {
  unpoison(piece);
  upstream.deallocate(upstream.user, piece.start(), piece.extent(), kGranule);
}

void tell_life(Story& story, const IdTable::Life& life, const char* freed) {
  if (life.began != 0) story.creation("allocated", life.began);
  if (life.ended != 0) story.creation(freed, life.ended);
}

}  // namespace

class Heap {
 public:
  Heap(Text name, const TrackingOptions& options, bool lasts_for_ever)
      : immortal(lasts_for_ever),
        table_(name, options.resident),
        poisons_(sanitizers::has_address_sanitizer()),
        quarantine_limit_(poisons_ ? options.quarantine_bytes : 0) {}

  const char* name() const { return table_.name(); }
  TrackingOptions options() const { return {quarantine_limit_, table_.resident()}; }

  void* take(const Allocator& upstream, std::size_t bytes, std::size_t alignment,
             const void* frame) {
    if (bytes > PTRDIFF_MAX / 2 || alignment > kMostAlignment) throw std::bad_alloc();
    const std::size_t extent = Piece::extent(bytes, alignment);
    char* start = static_cast<char*>(ask(upstream, extent));
    if (start == nullptr) return nullptr;
    // An arena may have been reset without release().
    if (poisons_) sanitizers::unpoison(start, extent);
    char* data = start + kGranule;
    data += (0 - reinterpret_cast<std::uintptr_t>(data)) & (alignment - 1) & ~(kGranule - 1);
    std::memset(data - kGranule, kGuard, kGranule);
    std::memset(data + bytes, kGuard, kGranule);
    if (poisons_) {
      sanitizers::poison(start, extent);
      sanitizers::unpoison(data, bytes);
    }
    IdTable::Entry entry{.bytes = bytes};
    entry.alignment_log = static_cast<unsigned>(std::countr_zero(alignment)) & 31;
    entry.front_granules = (static_cast<std::size_t>(data - start) / kGranule) & 0xffffff;
    const Outermost outermost;
    table_.add(reinterpret_cast<std::uintptr_t>(data), entry, Site::unknown(), frame);
    return data;
  }

  void give_back(const Allocator& upstream, void* block, std::size_t bytes, std::size_t alignment,
                 const void* frame) {
    const auto address = reinterpret_cast<std::uintptr_t>(block);
    __builtin_prefetch(reinterpret_cast<const void*>(address - kGranule));
    __builtin_prefetch(reinterpret_cast<const void*>(address + bytes));
    table_.prefetch(address);
    Piece piece(address, {});
    const auto fits = [&] { return bytes == piece.entry.bytes && alignment == piece.alignment(); };
    bool known = false;
    bool sound = false;
    {
      const Outermost outermost;
      piece.life.ended = table_.stack_from(frame);
      known = table_.remove_if(address, Site::unknown(), piece.life.ended, [&](const auto& entry) {
        piece.entry = entry;
        sound = fits() && !piece.damage();
        if (poisons_ || !sound) piece.life.began = table_.creation_of(entry);
        return sound;
      });
    }
    if (!known) return give_back_unknown(upstream, address, piece.life.ended);
    // The block is still live, in case the handler throws.
    if (!sound) [[unlikely]] {
      if (!fits()) report_mismatch(piece, bytes, alignment);
      check_guards(piece, Call::deallocate);
      const Outermost outermost;
      table_.remove_if(address, Site::unknown(), piece.life.ended, [](auto&) { return true; });
    }
    if (!poisons_)
      return upstream.deallocate(upstream.user, piece.start(), piece.extent(), kGranule);
    if (piece.extent() > quarantine_limit_) return return_to(upstream, piece);
    sanitizers::poison(piece.start(), piece.extent());
    locked([&] {
      quarantine_.push_back(piece);
      quarantined_ += piece.extent();
    });
    drain(upstream, quarantine_limit_);
  }

  void check_all_guards() {
    std::vector<Piece> damaged;
    locked([&] {
      table_.for_each(true, [&](std::uint64_t address, const IdTable::Entry& entry) {
        if (!Piece(address, entry).damage()) return;
        damaged.emplace_back(address, entry).life.began = table_.creation_of(entry);
      });
    });
    for (const Piece& piece : damaged) check_guards(piece, Call::release);
  }

  // It looks into no block, as at the heap's end they may be gone already.
  void release(const Allocator& upstream) {
    drain(upstream, 0);
    locked([&] {
      if (table_.live() != 0) released_.clear();
      table_.clear(Site::unknown(), [&](std::uint64_t address, const IdTable::Entry& entry) {
        unpoison(Piece(address, entry));
        released_.emplace(IdTable::invert(address), entry);
      });
    });
  }

  // Needs the tracker's lock.
  void explain(const void* address) {
    const auto tell = [&](const Piece& piece, const IdTable::Life& life) {
      if (!piece.holds(address)) return;
      Story story;
      story.say("It is at offset %d of a block of %d bytes%s.",
                static_cast<const char*>(address) - piece.data, piece.entry.bytes,
                life.ended != 0 ? ", which was freed" : "");
      tell_life(story, life, "freed");
      story.print_about(address, name());
    };
    table_.for_each(false, [&](std::uint64_t data, const IdTable::Entry& entry) {
      tell({data, entry}, {table_.creation_of(entry)});
    });
    for (const Piece& piece : quarantine_) tell(piece, piece.life);
  }

  const bool immortal;
  std::atomic<std::size_t> references = 1;

 private:
  template <class Work>
  void locked(Work work) {
    const Outermost outermost;
    const std::lock_guard lock(lock_);
    work();
  }

  // An upstream that has run out gets back what the quarantine holds.
  void* ask(const Allocator& upstream, std::size_t extent) {
    if (quarantine_limit_ != 0) {
      try {
        if (void* start = upstream.allocate(upstream.user, extent, kGranule)) return start;
      } catch (const std::bad_alloc&) {
      }
      drain(upstream, 0);
    }
    return upstream.allocate(upstream.user, extent, kGranule);
  }

  void drain(const Allocator& upstream, std::size_t limit) {
    while (true) {
      std::optional<Piece> oldest;
      locked([&] {
        if (quarantined_ <= limit) return;
        oldest = quarantine_.front();
        quarantine_.pop_front();
        quarantined_ -= oldest->extent();
      });
      if (!oldest) return;
      return_to(upstream, *oldest);
    }
  }

  void check_guards(const Piece& piece, Call call) const {
    if (const std::optional<std::ptrdiff_t> offset = piece.damage()) [[unlikely]] {
      complain(ViolationKind::block_overflow, call, piece,
               absl::StrFormat(
                   "Something wrote at offset %d of a block of %d bytes. It was found only now.",
                   *offset, piece.entry.bytes));
    }
  }

  TENURE_COLD void report_mismatch(const Piece& piece, std::size_t bytes,
                                   std::size_t alignment) const {
    complain(
        ViolationKind::size_mismatch, Call::deallocate, piece,
        absl::StrFormat("deallocate() of %d bytes aligned to %d, for a block of %d aligned to %d.",
                        bytes, alignment, piece.entry.bytes, piece.alignment()));
  }

  // No site is known, so faults are told apart by a stack.
  TENURE_COLD void complain(ViolationKind kind, Call call, const Piece& piece,
                            const std::string& sentence) const {
    const auto cause = static_cast<SiteId>(piece.life.began);
    report({kind, name(), Site::unknown(), cause}, [&](Story& story) {
      story.say("%s", sentence);
      story.call(call, Site::unknown());
      story.creation("allocated", piece.life.began);
    });
  }

  // A container may outlive a release(), and then frees what it had.
  TENURE_COLD void give_back_unknown(const Allocator& upstream, std::uintptr_t address,
                                     StackId stack) {
    std::optional<Piece> piece;
    IdTable::Life life;
    locked([&] {
      if (const auto node = released_.extract(IdTable::invert(address))) {
        piece.emplace(address, node.mapped());
        return;
      }
      const auto held =
          std::ranges::find(quarantine_, reinterpret_cast<char*>(address), &Piece::data);
      life = held != quarantine_.end() ? held->life : table_.last_life(address);
      table_.count_unknown();
    });
    if (piece) return upstream.deallocate(upstream.user, piece->start(), piece->extent(), kGranule);

    const bool freed = life.ended != 0;
    const ViolationKind kind = freed ? ViolationKind::double_free : ViolationKind::foreign_block;
    report({kind, name(), Site::unknown(), static_cast<SiteId>(stack)}, [&](Story& story) {
      story.say("deallocate() of %#x, which %s.", address,
                freed ? "was freed already" : "is from elsewhere, or was freed long ago");
      story.call(Call::deallocate, Site::unknown());
      tell_life(story, life, "first freed");
    });
  }

  IdTable table_;
  const bool poisons_;
  const std::size_t quarantine_limit_;

  SpinLock lock_;  // for the rest
  std::deque<Piece> quarantine_;
  std::size_t quarantined_ = 0;
  absl::flat_hash_map<std::uint64_t, IdTable::Entry> released_;  // by the last release(); inverted
};

namespace {

struct Heaps {
  absl::flat_hash_set<Heap*> all;
  std::map<std::tuple<std::string, std::string, std::size_t, bool>, Heap*> shared;
};

}  // namespace

HeapRef::HeapRef(Text name, const TrackingOptions& options, const char* kind) {
  const TrackerLock lock;
  auto& heaps = immortal<Heaps>();
  Heap*& heap =
      kind != nullptr
          ? heaps.shared[{{name.data, name.size}, kind, options.quarantine_bytes, options.resident}]
          : heap_;
  if (heap == nullptr) heaps.all.insert(heap = new Heap(name, options, kind != nullptr));
  heap_ = heap;
}

HeapRef::HeapRef(const HeapRef& other) noexcept : heap_(other.heap_) {
  if (!heap_->immortal) ++heap_->references;
}

const char* HeapRef::name() const { return heap_->name(); }
TrackingOptions HeapRef::options() const { return heap_->options(); }

void HeapRef::close(const Allocator& upstream) noexcept {
  if (heap_->immortal || --heap_->references != 0) return;
  heap_->release(upstream);
  const TrackerLock lock;
  immortal<Heaps>().all.erase(heap_);
  delete heap_;
}

void* HeapRef::take(const Allocator& upstream, std::size_t bytes, std::size_t alignment) const {
  void* block = heap_->take(upstream, bytes, alignment, __builtin_frame_address(0));
  asm volatile("");  // no tail call, which would give up the frame
  return block;
}

void HeapRef::give_back(const Allocator& upstream, void* block, std::size_t bytes,
                        std::size_t alignment) const {
  heap_->give_back(upstream, block, bytes, alignment, __builtin_frame_address(0));
  asm volatile("");
}

void HeapRef::release(const Allocator& upstream) const {
  heap_->check_all_guards();
  heap_->release(upstream);
}

void explain_block(const void* address) {
  const TrackerLock lock;
  for (Heap* heap : immortal<Heaps>().all) heap->explain(address);
}

}  // namespace tenure::detail
