// The blocks of TrackedResource and TrackedAllocator. Each lies between two guards:
//
//   | padding for alignment | front guard | the caller's bytes | back guard |
#include "foreign/heap.hpp"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "foreign/id_table.hpp"
#include "symbols/printable.hpp"
#include "tenure/detail/heap.hpp"
#include "tracker/stories.hpp"

namespace tenure::detail {
namespace {

constexpr char kGuard = '\xfd';
constexpr std::size_t kMostAlignment = kGranule << 15;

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
  std::optional<std::ptrdiff_t> damage() const {
    for (const char* guard : {data + entry.bytes, data - kGranule}) {
      std::array<std::uint64_t, kGranule / 8> words;
      std::memcpy(words.data(), guard, kGranule);
      if (words[0] == 0xfdfdfdfdfdfdfdfd && words[1] == words[0]) continue;
      return std::find_if(guard, guard + kGranule, [](char c) { return c != kGuard; }) - data;
    }
    return std::nullopt;
  }

  char* data;
  IdTable::Entry entry;
};

void unpoison(const Piece& piece) {
  if (sanitizers::has_address_sanitizer()) sanitizers::unpoison(piece.start(), piece.extent());
}

void return_to(const Allocator& upstream, const Piece& piece) {
  unpoison(piece);
  upstream.deallocate(upstream.user, piece.start(), piece.extent(), kGranule);
}

}  // namespace

class Heap {
 public:
  Heap(Text name, const TrackingOptions& options, bool lasts_for_ever)
      : immortal(lasts_for_ever),
        table_(name),
        poisons_(sanitizers::has_address_sanitizer()),
        quarantine_limit_(poisons_ ? options.quarantine_bytes : 0) {}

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
    const Outermost outermost;
    table_.add(reinterpret_cast<std::uintptr_t>(data),
               {.bytes = bytes,
                .alignment_log = static_cast<std::uint8_t>(std::countr_zero(alignment)),
                .front_granules =
                    static_cast<std::uint16_t>(static_cast<std::size_t>(data - start) / kGranule)},
               Site::unknown(), frame);
    return data;
  }

  void give_back(const Allocator& upstream, void* block, std::size_t bytes, std::size_t alignment) {
    const auto address = reinterpret_cast<std::uintptr_t>(block);
    std::optional<IdTable::Entry> entry;
    {
      const Outermost outermost;
      entry = table_.remove(address, Site::unknown());
    }
    if (!entry) return give_back_unknown(upstream, address);
    const Piece piece(address, *entry);
    if (bytes != entry->bytes || alignment != piece.alignment()) {
      complain(ViolationKind::size_mismatch, Call::deallocate, piece,
               absl::StrFormat(
                   "deallocate() of %d bytes aligned to %d, for a block of %d aligned to %d.",
                   bytes, alignment, entry->bytes, piece.alignment()));
    }
    check_guards(piece, Call::deallocate);
    if (piece.extent() > quarantine_limit_) return return_to(upstream, piece);
    sanitizers::poison(piece.start(), piece.extent());
    locked([&] {
      quarantine_.push_back(piece);
      quarantined_ += piece.extent();
    });
    drain(upstream, quarantine_limit_);
  }

  // At the heap's end its blocks may be gone already, and are not looked into.
  void release(const Allocator& upstream, bool ending) {
    drain(upstream, 0);
    std::vector<Piece> pieces;
    locked([&] {
      table_.clear(Site::unknown(), [&](std::uint64_t address, const IdTable::Entry& entry) {
        pieces.emplace_back(address, entry);
      });
      if (pieces.empty()) return;
      released_.clear();
      for (const Piece& piece : pieces)
        released_.emplace(~reinterpret_cast<std::uintptr_t>(piece.data), piece.entry);
    });
    std::ranges::for_each(pieces, unpoison);
    for (const Piece& piece : pieces) {
      if (!ending) check_guards(piece, Call::release);
    }
  }

  // Needs the tracker's lock.
  void explain(const void* address) const {
    const auto tell = [&](const Piece& piece, const ObjectRecord* object, const char* state) {
      if (!piece.holds(address)) return;
      Story story;
      story.say("It is at offset %d of a block of %d bytes%s.",
                static_cast<const char*>(address) - piece.data, piece.entry.bytes, state);
      if (object != nullptr) story.creation("allocated", object->head.get().stack);
      absl::FPrintF(stderr, "tenure: address %p is in pool \"%s\"\n%s", address,
                    printable(table_.name()), story.take());
    };
    table_.for_each_unlocked([&](std::uint64_t data, const IdTable::Entry& entry) {
      tell({data, entry}, &table_.pool_of(entry).object(entry.slot), "");
    });
    for (const Piece& piece : quarantine_) {
      if (piece.holds(address))
        tell(piece, table_.recently_removed(reinterpret_cast<std::uintptr_t>(piece.data)),
             ", which was freed");
    }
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
    if (poisons_) unpoison(piece);
    if (const std::optional<std::ptrdiff_t> offset = piece.damage()) [[unlikely]] {
      complain(ViolationKind::block_overflow, call, piece,
               absl::StrFormat(
                   "Something wrote at offset %d of a block of %d bytes. It was found only now.",
                   *offset, piece.entry.bytes));
    }
  }

  TENURE_COLD void complain(ViolationKind kind, Call call, const Piece& piece,
                            const std::string& sentence) const {
    const StackId stack = table_.pool_of(piece.entry).object(piece.entry.slot).head.get().stack;
    report({kind, table_.name(), Site::unknown(), static_cast<SiteId>(stack)}, [&](Story& story) {
      story.say("%s", sentence);
      story.call(call, Site::unknown());
      story.creation("allocated", stack);
    });
  }

  // A container may outlive a release(), and then frees what it had.
  TENURE_COLD void give_back_unknown(const Allocator& upstream, std::uintptr_t address) {
    std::optional<Piece> piece;
    locked([&] {
      if (const auto node = released_.extract(~address)) piece.emplace(address, node.mapped());
    });
    if (piece) return upstream.deallocate(upstream.user, piece->start(), piece->extent(), kGranule);

    const ObjectRecord* freed = table_.recently_removed(address);
    const ViolationKind kind =
        freed != nullptr ? ViolationKind::double_free : ViolationKind::foreign_block;
    report({kind, table_.name(), Site::unknown(),
            static_cast<SiteId>(freed != nullptr ? freed->head.get().stack : 0)},
           [&](Story& story) {
             story.say("deallocate() of %#x, which %s.", address,
                       freed != nullptr ? "was freed already"
                                        : "is from elsewhere, or was freed long ago");
             story.call(Call::deallocate, Site::unknown());
             if (freed != nullptr) story.creation("allocated", freed->head.get().stack);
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
  std::map<std::tuple<std::string, std::string, std::size_t>, Heap*> shared;
};

}  // namespace

HeapRef::HeapRef(Text name, const TrackingOptions& options, const char* kind) : heap_(nullptr) {
  const TrackerLock lock;
  auto& heaps = immortal<Heaps>();
  Heap*& heap = kind != nullptr
                    ? heaps.shared[{{name.data, name.size}, kind, options.quarantine_bytes}]
                    : heap_;
  if (heap == nullptr) heaps.all.insert(heap = new Heap(name, options, kind != nullptr));
  heap_ = heap;
}

HeapRef::HeapRef(const HeapRef& other) noexcept : heap_(other.heap_) {
  if (!heap_->immortal) ++heap_->references;
}

void HeapRef::close(const Allocator& upstream) noexcept {
  if (heap_->immortal || --heap_->references != 0) return;
  heap_->release(upstream, true);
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
  heap_->give_back(upstream, block, bytes, alignment);
}

void HeapRef::release(const Allocator& upstream) const { heap_->release(upstream, false); }

void explain_block(const void* address) {
  const TrackerLock lock;
  for (const Heap* heap : immortal<Heaps>().all) heap->explain(address);
}

}  // namespace tenure::detail
