// For the platforms on which the runtime looks for no sanitizer.
#include <cstring>

#include "platform/sanitizers.hpp"

namespace tenure::sanitizers {

bool has_address_sanitizer() { return false; }
bool has_thread_sanitizer() { return false; }
bool has_fuzzer() { return false; }
bool checks_our_reads() { return false; }

void poison(const void* /*begin*/, std::size_t /*bytes*/) {}
void unpoison(const void* /*begin*/, std::size_t /*bytes*/) {}
void on_address_report(void (* /*hook*/)(const void* address)) {}
void on_death(void (* /*hook*/)()) {}
void add_leak_roots(const void* /*begin*/, std::size_t /*bytes*/) {}
void remove_leak_roots(const void* /*begin*/, std::size_t /*bytes*/) {}

std::uintptr_t read_unchecked(std::uintptr_t address) {
  std::uintptr_t word = 0;
  std::memcpy(&word, reinterpret_cast<const void*>(address), sizeof word);
  return word;
}

Unreported::Unreported() = default;
Unreported::~Unreported() = default;

void (*const Unseen::annotate)(const char*, int) = nullptr;
void Unseen::begin() {}
void Unseen::end() {}

}  // namespace tenure::sanitizers
