// With debug on, what a container tells the tracker. The bodies are in the runtime library.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tenure/detail/pool_core.hpp"
#include "tenure/site.hpp"

// For the bodies of create() and destroy(), whose calls to the tracker would burden each caller.
#define TENURE_CHANGE TENURE_OUTLINE

namespace tenure::detail {

struct PoolRecord;
struct StackRecord;
struct ThreadState;

// AddressSanitizer guards memory in units of 8 bytes. Slots start on one, and a spare one follows.
constexpr std::size_t kRedzone = 8;

// The start of a lease's entry in its thread's table.
struct OpenLease {
  PoolRecord* pool = nullptr;  // null when the entry is free; accessed atomically
  bool plain = true;           // ending it takes no more than that store
};

// A lease that has yet to be given to its Ticket. Being plain, it costs nothing to pass at -O0.
using Opened = OpenLease*;

// An open lease or each(), until it is destroyed. Any thread may end it.
class Ticket {
 public:
  TENURE_INLINE Ticket() = default;
  TENURE_INLINE explicit Ticket(Opened entry) : entry_(entry) {}
  TENURE_INLINE Ticket(Ticket&& other) noexcept : entry_(other.entry_) { other.entry_ = nullptr; }
  Ticket& operator=(Ticket&& other) noexcept {
    OpenLease* entry = other.entry_;
    other.entry_ = nullptr;
    const Ticket ended(entry_);
    entry_ = entry;
    return *this;
  }
  TENURE_INLINE ~Ticket() {
    if (entry_ != nullptr) entry_->plain ? store_null(entry_->pool) : end(entry_);
  }

  // each() has reached this slot.
  TENURE_INLINE void visit(Slot slot) const { visit(entry_, slot); }

 private:
  TENURE_API static void end(OpenLease* entry) noexcept;
  TENURE_API static void visit(OpenLease* entry, Slot slot) noexcept;

  OpenLease* entry_ = nullptr;
};

// One for each container. It joins the tracker on first use, so global pools need no constructor.
class Observer {
 public:
  template <class H>
  static constexpr Observer of() {
    return Observer{TENURE_SIGNATURE};
  }
  constexpr Observer(Observer&& other) noexcept
      : record_(other.record_), handle_type_(other.handle_type_) {
    other.record_ = nullptr;
  }
  // Only after leave().
  Observer& operator=(Observer&& other) noexcept {
    record_ = take(other.record_);
    return *this;
  }
  ~Observer() = default;

  bool joined() const { return record_ != nullptr; }
  // The container is empty, and is about to give its storage back.
  TENURE_API void leave() noexcept;

  // `slot` is live. A peek is no use of its object.
  TENURE_API Opened lease(Slot slot, const Site& site) const;
  TENURE_API Opened peek(Slot slot, const Site& site) const;
  TENURE_API Opened each(const PoolCore& core, const Site& site) const;
  // A lease on the places [first, last). It visits their `owners`, unless that is null.
  TENURE_API Opened span(const PoolCore& core, const Tenant* owners, std::size_t first,
                         std::size_t last, const Site& site) const;
  TENURE_API void hand_out(Slot slot, const Site& site) const;
  TENURE_API void describe(Slot slot, Text label, std::uint64_t bytes) const;
  TENURE_API void keep(Slot slot) const;
  TENURE_API void expect_destroyed(Slot slot) const;

  [[noreturn]] TENURE_API void refuse_lease(const PoolCore& core, RawHandle handle,
                                            const Site& site) const;
  // The use of a Ref that is null, or whose pool is gone.
  [[noreturn]] TENURE_API static void refuse_ref(ViolationKind kind, Text pool, const Site& site);

  // For the tracker. It joins if it has not yet.
  PoolRecord& record(const PoolCore& core) const;

 private:
  friend class Change;
  friend class Holder;

  constexpr explicit Observer(const char* handle_type) : handle_type_(handle_type) {}

  PoolRecord* record_ = nullptr;
  const char* handle_type_;
};

// Spans one call that changes a container. Changes nest when a constructor or destructor calls
// back. The functions that raise violations may throw, if the handler does.
class Change {
 public:
  using Begun = StackRecord*;
  enum class Running : std::uint8_t { nothing, constructor, destructor, moves, cleanup };

  // `may_move`: the call is of a kind that can move the container's objects.
  TENURE_API Change(const Observer& observer, const PoolCore& container, Call kind, const Site& at,
                    bool may_move = false);
  Change(const Change&) = delete;
  Change& operator=(const Change&) = delete;
  TENURE_INLINE ~Change() { claim != nullptr ? store_null(*claim) : finish(); }

  // Takes over from an earlier change, which ended after constructing().
  TENURE_INLINE void resume(const Begun& begun) { birthplace = begun; }
  TENURE_INLINE Begun begun() const { return birthplace; }

  // An object's life, in order. created() stands for both allocated() and constructed().
  TENURE_API void allocated(Slot target, std::uint32_t generation) const;
  TENURE_API void constructing(Slot target);
  TENURE_API void constructed(Slot target) noexcept;
  TENURE_API void created(Slot target, std::uint32_t generation);
  TENURE_API void killed(Slot target) const noexcept;
  TENURE_API void deferred(Slot target) const noexcept;
  TENURE_API void flushed(Slot target) const noexcept;
  TENURE_INLINE void destructing(Slot target) noexcept {
    slot = target;
    running = Running::destructor;
    if (poisons) expose();
  }
  // After the destructor, or after a constructor that threw.
  TENURE_API void vacated(Slot target) noexcept;

  // The slot's new owner comes after some that only another pool has had.
  TENURE_API void skipped_owners(Slot target) const noexcept;

  // Around a packed container's moving an object to its new place, which is vacant.
  TENURE_API void moving(Slot target, Place from) noexcept;
  TENURE_API void moved(Slot target, Place from) noexcept;

  // A container that never moves gains an array, or is about to lose those from a place on.
  TENURE_API void attach(const Storage& array) const;
  TENURE_API void detach(std::size_t first) const noexcept;

  TENURE_API bool any_lease() const;
  TENURE_API bool leased(Slot target) const;
  // Whether all its leases are those of other threads' operators, which end with their statements.
  TENURE_API bool is_in_others_statement(Slot target) const;
  // Whether a packed container is in use, so that destroying would move objects under somebody. It
  // raises that violation. One each() that has reached `target` does not count.
  TENURE_API bool holds_up_moves(Slot target) const;
  TENURE_API void destroying_leased(Slot target) const;
  TENURE_API void refuse_destroy(RawHandle handle) const;
  TENURE_API void exhausted(const PoolCore& container, Shortage shortage) const;

  // Only the tracker uses these.
  TENURE_API void finish() noexcept;
  TENURE_API void expose() const noexcept;

  PoolRecord* pool;
  const PoolCore* core;
  const Site* site;
  ThreadState* thread;
  const ThreadState** claim = nullptr;  // on the pool, if giving it up is all there is to finish
  StackRecord* birthplace;              // from constructing() on
  const Change* outer = nullptr;
  Slot slot = kNoSlot;  // whose constructor or destructor is running
  Running running = Running::nothing;
  bool sweeping = false;  // this or an outer call is a clear() or teardown
  bool racing = false;    // another thread was changing the container already
  bool poisons = false;   // under AddressSanitizer
  Call call;
};

// Spans the replacement of all of a container's arrays, their first allocation included.
class Relocation {
 public:
  TENURE_API explicit Relocation(Change& change);
  Relocation(const Relocation&) = delete;
  Relocation& operator=(const Relocation&) = delete;
  TENURE_API ~Relocation();

  // The objects are whole in `arrays`. What they left behind has yet to be destructed.
  TENURE_API void commit(const Storage* arrays, std::size_t count, const Packing& packing);

 private:
  Change& change_;
};

}  // namespace tenure::detail
