#include "platform/sanitizers.hpp"

#include <absl/base/config.h>
#include <dlfcn.h>

#include <cstdint>

#if __has_include(<valgrind/memcheck.h>)
#include <valgrind/memcheck.h>
#else
#define RUNNING_ON_VALGRIND 0
#define VALGRIND_DISABLE_ERROR_REPORTING
#define VALGRIND_ENABLE_ERROR_REPORTING
#define VALGRIND_MAKE_MEM_DEFINED(begin, bytes)
#endif

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
#define TENURE_WEAK extern "C" __attribute__((weak, visibility("default")))
TENURE_WEAK void __asan_poison_memory_region(const volatile void* begin, std::size_t bytes);
TENURE_WEAK void __asan_unpoison_memory_region(const volatile void* begin, std::size_t bytes);
TENURE_WEAK void __asan_set_error_report_callback(void (*callback)(const char* report));
TENURE_WEAK void* __asan_get_report_address();
TENURE_WEAK void __sanitizer_set_death_callback(void (*callback)());
TENURE_WEAK void __lsan_register_root_region(const void* begin, std::size_t bytes);
TENURE_WEAK void __lsan_unregister_root_region(const void* begin, std::size_t bytes);
TENURE_WEAK void AnnotateIgnoreSyncBegin(const char* file, int line);
TENURE_WEAK void AnnotateIgnoreSyncEnd(const char* file, int line);
TENURE_WEAK void AnnotateIgnoreWritesBegin(const char* file, int line);
TENURE_WEAK void AnnotateIgnoreWritesEnd(const char* file, int line);
TENURE_WEAK int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace tenure::sanitizers {

bool has_address_sanitizer() { return __asan_poison_memory_region != nullptr; }
bool has_thread_sanitizer() { return AnnotateIgnoreSyncBegin != nullptr; }
bool has_fuzzer() { return LLVMFuzzerTestOneInput != nullptr; }

bool checks_our_reads() {
#if defined(ABSL_HAVE_ADDRESS_SANITIZER)
  return true;
#else
  return RUNNING_ON_VALGRIND != 0;
#endif
}

void poison(const void* begin, std::size_t bytes) { __asan_poison_memory_region(begin, bytes); }
void unpoison(const void* begin, std::size_t bytes) { __asan_unpoison_memory_region(begin, bytes); }

void on_address_report(void (*hook)(const void* address)) {
  static void (*saved)(const void*);
  saved = hook;
  if (!has_address_sanitizer()) return;
  __asan_set_error_report_callback(
      [](const char* /*report*/) { saved(__asan_get_report_address()); });
}

void on_death(void (*hook)()) {
  if (__sanitizer_set_death_callback == nullptr) return;
  __sanitizer_set_death_callback(hook);
  // g++ links UBSan as a library of its own, whose hook is hidden behind another sanitizer's.
  if (void* ubsan = dlopen("libubsan.so.1", RTLD_LAZY | RTLD_NOLOAD)) {
    void* set = dlsym(ubsan, "__sanitizer_set_death_callback");
    if (set != nullptr) reinterpret_cast<void (*)(void (*)())>(set)(hook);
  }
  dlerror();  // the program must not find our failure there
}

void add_leak_roots(const void* begin, std::size_t bytes) {
  if (__lsan_register_root_region != nullptr) __lsan_register_root_region(begin, bytes);
}

void remove_leak_roots(const void* begin, std::size_t bytes) {
  if (__lsan_unregister_root_region != nullptr) __lsan_unregister_root_region(begin, bytes);
}

TENURE_UNSANITIZED std::uintptr_t read_unchecked(std::uintptr_t address) {
  using Word [[gnu::aligned(1), gnu::may_alias]] = std::uintptr_t;
  const Unreported unreported;
  std::uintptr_t word = *reinterpret_cast<const Word*>(address);
  VALGRIND_MAKE_MEM_DEFINED(&word, sizeof word);
  return word;
}

Unreported::Unreported() { VALGRIND_DISABLE_ERROR_REPORTING; }
Unreported::~Unreported() { VALGRIND_ENABLE_ERROR_REPORTING; }

void (*const Unseen::annotate)(const char*, int) = AnnotateIgnoreSyncBegin;

// Despite its name, ignoring writes ignores reads too.
void Unseen::begin() {
  AnnotateIgnoreSyncBegin(__FILE__, __LINE__);
  AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
}

void Unseen::end() {
  AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
  AnnotateIgnoreSyncEnd(__FILE__, __LINE__);
}

}  // namespace tenure::sanitizers
