// The sanitizers that the program was linked with, found at run time through weak symbols. One
// build of the runtime so serves plain, sanitized and mixed programs.
#pragma once

#include <cstddef>
#include <cstdint>

// For code that reads stacks or poisoned memory, when the runtime is itself built with ASan.
#define TENURE_UNSANITIZED __attribute__((no_sanitize("address")))

namespace tenure::sanitizers {

bool has_address_sanitizer();
bool has_thread_sanitizer();
bool has_fuzzer();
// Whether the runtime's own reads are checked: by Valgrind, or because it was built with ASan.
bool checks_our_reads();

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

// Reads a word that is mapped, but that such a tool may know to be uninitialised or freed.
std::uintptr_t read_unchecked(std::uintptr_t address);

// Valgrind reports nothing about this thread while one exists.
class Unreported {
 public:
  Unreported();
  Unreported(const Unreported&) = delete;
  Unreported& operator=(const Unreported&) = delete;
  ~Unreported();
};

// ThreadSanitizer sees neither the accesses nor the locks of this thread while one exists. It then
// finds no race in the tracker, and does not take the tracker's locks for the user's.
class Unseen {
 public:
  Unseen() {
    if (annotate != nullptr) begin();
  }
  Unseen(const Unseen&) = delete;
  Unseen& operator=(const Unseen&) = delete;
  ~Unseen() {
    if (annotate != nullptr) end();
  }

 private:
  static void begin();
  static void end();

  // Null without the sanitizer. The linker sets it, so it is right before any constructor has run.
  static void (*const annotate)(const char* file, int line);
};

}  // namespace tenure::sanitizers
