// Processes and threads on Windows.
#include <cstdlib>

#include "platform/os.hpp"
#include "platform/windows/win32.hpp"
// After <windows.h>.
#include <winternl.h>

namespace tenure::os {
namespace {

// Not fiber-local storage, whose callback would run whenever a fiber is deleted.
DWORD exit_argument = TLS_OUT_OF_INDEXES;
void (*exit_function)(void*) = nullptr;

void NTAPI on_thread_event(void* /*module*/, DWORD event, void* /*reserved*/) {
  if (event != DLL_THREAD_DETACH || exit_argument == TLS_OUT_OF_INDEXES) return;
  if (void* argument = TlsGetValue(exit_argument)) exit_function(argument);
}

// The loader calls what it finds in these sections.
[[gnu::section(".CRT$XLY"), gnu::used]] const PIMAGE_TLS_CALLBACK kThreadHook = on_thread_event;

HMODULE module_at(const void* address) {
  void* module = nullptr;
  return static_cast<HMODULE>(RtlPcToFileHeader(const_cast<void*>(address), &module));
}

}  // namespace

int process_id() { return static_cast<int>(GetCurrentProcessId()); }
ThreadId thread_id() { return GetCurrentThreadId(); }

std::string environment_variable(const char* name) {
  const wchar_t* value = _wgetenv(widen(name).c_str());
  return value != nullptr ? narrow(value) : "";
}

// linkage.h has the program export it.
const char* default_options() {
  auto* const function = exported<const char*()>(nullptr, "tenure_default_options");
  return function != nullptr ? function() : nullptr;
}

ThreadId start_thread(void (*function)()) {
  const auto run = [](void* body) WINAPI -> DWORD {
    reinterpret_cast<void (*)()>(body)();
    return 0;
  };
  DWORD id = 0;
  // The handle stays open, so that the id is never another thread's.
  return CreateThread(nullptr, 0, run, reinterpret_cast<void*>(function), 0, &id) ? id : 0;
}

void try_join(ThreadId thread) {
  HANDLE opened = OpenThread(SYNCHRONIZE, FALSE, static_cast<DWORD>(thread));
  WaitForSingleObject(opened, 500);
  CloseHandle(opened);
}

bool is_last_thread() {
  constexpr auto am_i_last_thread = static_cast<THREADINFOCLASS>(12);
  ULONG last = 0;
  NtQueryInformationThread(GetCurrentThread(), am_i_last_thread, &last, sizeof last, nullptr);
  return last != 0;
}

void at_fork(void (* /*before*/)(), void (* /*in_parent*/)(), void (* /*in_child*/)()) {}

void at_thread_exit(void (*function)(void*), void* argument) {
  exit_function = function;
  if (exit_argument == TLS_OUT_OF_INDEXES) exit_argument = TlsAlloc();
  TlsSetValue(exit_argument, argument);
}

// In a DLL, atexit() waits until the other threads have been killed, and ExitProcess() gets there
// too. _onexit() goes to the C library's own list.
void at_exit(void (*orderly)(), void (*abrupt)()) {
  static void (*const first)() = orderly;
  static void (*last)() = abrupt;
  std::atexit([] {
    if (last != nullptr) last();
  });
  _onexit([] {
    last = nullptr;
    first();
    return 0;
  });
}

// Nothing announces exit(), but the stack shows it: the program has called the C library, and that
// has called back. A thread's first frames may be the C library's too, with only Windows' beyond.
bool is_in_disorderly_exit() {
  static const HMODULE c_library = module_at(stderr);
  static const HMODULE kernel = GetModuleHandleW(L"kernel32.dll");
  void* callers[256];
  const WORD count = RtlCaptureStackBackTrace(0, std::size(callers), callers, nullptr);
  bool called_back = false;
  for (const void* caller : std::span(callers, count)) {
    const HMODULE module = module_at(caller);
    if (called_back && module != c_library) return module != kernel;
    called_back = module == c_library;
  }
  return false;
}

}  // namespace tenure::os
