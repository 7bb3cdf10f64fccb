// Built with -O2 -fomit-frame-pointer, as most libraries are.
#include <cstdint>

void call_without_frame_pointer(void (*callback)(), std::uintptr_t junk) {
#if defined(__x86_64__)
  asm volatile("mov %0, %%rbp" : : "r"(junk) : "rbp");
#endif
  callback();
  asm volatile("" : : "r"(junk));  // no tail call
}
