// The kinds of misuse that a debug build reports, and a way to receive the reports.
#pragma once

#include <cstdint>

#include "tenure/detail/mode.hpp"

// X(enumerator, name, what to do next)
#define TENURE_VIOLATIONS(X)                                                                      \
  X(null_handle, "null-handle", "Test the handle first, or use try_lease().")                     \
  X(stale_handle, "stale-handle",                                                                 \
    "Drop the handle when its object dies, or use try_lease() where it may be gone.")             \
  X(double_destroy, "double-destroy",                                                             \
    "Give the object one owner, or ask contains() before destroying.")                            \
  X(foreign_handle, "foreign-handle",                                                             \
    "Use the pool that issued the handle. Check one from a file or the network with contains().") \
  X(relocation_under_lease, "relocation-under-lease",                                             \
    "End the lease before creating, loop over handles(), or use a FixedPool, which never moves.") \
  X(destroy_under_lease, "destroy-under-lease",                                                   \
    "End the lease first, or use destroy_later() and flush() once it has ended.")                 \
  X(pool_exhausted, "pool-exhausted",                                                             \
    "Look for a leak at the busiest site, raise the limit, or use try_create().")                 \
  X(data_race, "data-race", "Hold one lock around the calls that create and destroy.")            \
  X(write_after_destroy, "write-after-destroy",                                                   \
    "Keep a handle, not a pointer. Build with -fsanitize=address to stop at the write itself.")   \
  X(double_free, "double-free", "Give the block one owner.")                                      \
  X(foreign_block, "foreign-block", "Free a block through the allocator that it came from.")      \
  X(size_mismatch, "size-mismatch",                                                               \
    "Pass the size and alignment that the block was allocated with.")                             \
  X(block_overflow, "block-overflow",                                                             \
    "Build with -fsanitize=address to stop at the write itself.")                                 \
  X(unconstructed_handle, "unconstructed-handle",                                                 \
    "Wait for construct(), or use try_lease() where the object may not be there yet.")

namespace tenure {

enum class ViolationKind : std::uint8_t {
#define TENURE_ENUMERATOR(enumerator, name, advice) enumerator,
  TENURE_VIOLATIONS(TENURE_ENUMERATOR)
#undef TENURE_ENUMERATOR
};

// The name that reports use, such as "stale-handle".
constexpr const char* to_string(ViolationKind kind) {
#define TENURE_NAME(enumerator, name, advice) \
  if (kind == ViolationKind::enumerator) return name;
  TENURE_VIOLATIONS(TENURE_NAME)
#undef TENURE_NAME
  return "unknown";
}

// The strings last until the handler returns.
struct Violation {
  ViolationKind kind;
  const char* message;  // all that would have been printed
  const char* pool;
};

// Runs on the guilty thread, in place of the printing, for every violation. It may throw, except
// under a destructor. When it returns, the option halt_on_error decides.
struct ViolationHandler {
  void (*function)(const Violation& violation, void* user) = nullptr;
  void* user = nullptr;
};

// Returns the previous handler. `{}` restores the printing. With debug off no handler is called.
#if TENURE_TRACKING
TENURE_API ViolationHandler set_violation_handler(ViolationHandler handler);
#else
inline ViolationHandler set_violation_handler(ViolationHandler handler) {
  static ViolationHandler current;
  const ViolationHandler previous = current;
  current = handler;
  return previous;
}
#endif

}  // namespace tenure
