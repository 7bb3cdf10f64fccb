// The sanitizers that the program was linked with, found at run time through weak symbols. One
// build of the runtime so serves plain, sanitized and mixed programs.
#pragma once

#include <cstddef>

// For code that reads stacks or poisoned memory, when the runtime is itself built with ASan.
#define TENURE_UNSANITIZED __attribute__((no_sanitize("address")))

namespace tenure::sanitizers {

bool has_address_sanitizer();
bool has_thread_sanitizer();
bool has_fuzzer();

// These need AddressSanitizer.
void poison(const void* begin, std::size_t bytes);
void unpoison(const void* begin, std::size_t bytes);

// The rest do nothing without their sanitizer.

// `hook` runs after each of AddressSanitizer's reports, with the address that was accessed.
void on_address_report(void (*hook)(const void* address));
// There is one such hook, and the last to ask has it. libFuzzer needs it for its reproducers.
void on_death(void (*hook)());

// Has LeakSanitizer look for pointers in memory that did not come from malloc.
void add_leak_roots(const void* begin, std::size_t bytes);
void remove_leak_roots(const void* begin, std::size_t bytes);

// ThreadSanitizer sees neither the accesses nor the locks of this thread while one exists. It then
// finds no race in the tracker, and does not take the tracker's locks for the user's.
class Unseen {
 public:
  Unseen();
  Unseen(const Unseen&) = delete;
  Unseen& operator=(const Unseen&) = delete;
  ~Unseen();
};

}  // namespace tenure::sanitizers
