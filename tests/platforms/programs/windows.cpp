// Programs that do what only those on Windows can.
#include <windows.h>

#include <thread>

#include "game.hpp"
#include "tenure/capture.hpp"

PROGRAM(loads_plugins) {
  for (; *arguments != nullptr; ++arguments) {
    HMODULE plugin = LoadLibraryA(*arguments);
    REQUIRE(plugin != nullptr);
    const auto entry = reinterpret_cast<void (*)()>(GetProcAddress(plugin, "run"));
    reinterpret_cast<PluginEntry*>(entry)(things);  // host
    FreeLibrary(plugin);
    REQUIRE(GetModuleHandleA(*arguments) == nullptr);
  }
  for (int i = 0; i < 2000; ++i) tenure::frame();
}

// As crash reporters do: installed before the first frame, over what they find.
PROGRAM(chains_exception_filter) {
  static const LPTOP_LEVEL_EXCEPTION_FILTER previous =
      SetUnhandledExceptionFilter([](EXCEPTION_POINTERS* exception) -> LONG {
        std::fputs("filtered ", stdout);
        std::fflush(stdout);
        previous(exception);
        return EXCEPTION_EXECUTE_HANDLER;
      });
  play(10);
  write_to_null();
}

PROGRAM(recovers_in_exception_filter) {
  SetUnhandledExceptionFilter(
      [](EXCEPTION_POINTERS*) -> LONG { return EXCEPTION_CONTINUE_EXECUTION; });
  play(10);
  RaiseException(0xe0000001, 0, 0, nullptr);
}

// The thread is likely to be killed while it has the tracker's lock.
PROGRAM(calls_exit_process) {
  play(10);
  std::thread([] {
    while (true) tenure::mark("busy");
  }).detach();
  Sleep(50);
  ExitProcess(7);
}

PROGRAM(waits_for_ctrl_c) {
  play(10);
  std::puts("ready");
  std::fflush(stdout);
  Sleep(INFINITE);
}

PROGRAM(saves_under_a_reader) {
  play(5);
  std::FILE* reader = std::fopen("run.tenure", "rb");
  REQUIRE(reader != nullptr);
  const std::jthread closer([&] {
    Sleep(50);
    std::fclose(reader);
  });
  REQUIRE(tenure::save_capture());
}

namespace {

void in_fiber(void* caller) {
  things.expect_destroyed(things.create());  // fiber
  SwitchToFiber(caller);
}

void WINAPI fiber_main(void* caller) {
  in_fiber(caller);  // fiber: main
}

}  // namespace

PROGRAM(runs_a_fiber) {
  void* fiber = CreateFiber(0, fiber_main, ConvertThreadToFiber(nullptr));
  SwitchToFiber(fiber);
  DeleteFiber(fiber);
  for (int i = 0; i < 2000; ++i) tenure::frame();
}
