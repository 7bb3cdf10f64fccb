// Hooks on crashes and on the console's events, which leave the program's handlers and exit status
// as they were.
#include <algorithm>
#include <csignal>

#include "platform/os.hpp"
#include "platform/windows/win32.hpp"

namespace tenure::os {
namespace {

// A handler that the program installs over ours may call ours in turn. So when we hook again, it is
// with another function that has its own predecessor, and the chain cannot loop.
template <class Handler>
class Layers {
 public:
  constexpr Layers(Handler first, Handler second, Handler third) : ours_{first, second, third} {}

  // `install` returns the handler that it replaces.
  template <class Install>
  void hook(Install install) {
    if (used_ == std::size(ours_)) return;
    const Handler found = predecessors_[used_] = install(ours_[used_]);
    std::ranges::count(ours_, found) != 0 ? void(install(found)) : void(++used_);
  }

  Handler predecessor(std::size_t layer) const { return predecessors_[layer]; }

 private:
  Handler ours_[3];
  Handler predecessors_[3] = {};
  std::size_t used_ = 0;
};

template <std::size_t Layer>
LONG WINAPI on_exception(EXCEPTION_POINTERS* exception);
template <std::size_t Layer>
void on_abort(int signal);

SignalHooks hooks;
constinit Layers filters{on_exception<0>, on_exception<1>, on_exception<2>};
constinit Layers abort_handlers{on_abort<0>, on_abort<1>, on_abort<2>};

template <std::size_t Layer>
LONG WINAPI on_exception(EXCEPTION_POINTERS* exception) {
  hooks.crashed();
  const auto next = filters.predecessor(Layer);
  const LONG verdict = next != nullptr ? next(exception) : EXCEPTION_CONTINUE_SEARCH;
  if (verdict == EXCEPTION_CONTINUE_EXECUTION) hooks.recovered();
  return verdict;
}

// abort() ends the program when this returns.
template <std::size_t Layer>
void on_abort(int signal) {
  hooks.crashed();
  const auto next = abort_handlers.predecessor(Layer);
  if (next != SIG_DFL && next != SIG_IGN) next(signal);
}

// Ctrl+C, Ctrl+Break or the console's closing, on a thread of its own.
BOOL WINAPI on_console_event(DWORD /*event*/) {
  hooks.interrupted();
  return FALSE;
}

}  // namespace

void hook_signals(Signals which, const SignalHooks& new_hooks) {
  hooks = new_hooks;
  filters.hook(SetUnhandledExceptionFilter);
  abort_handlers.hook([](auto handler) { return std::signal(SIGABRT, handler); });
  if (which != Signals::all) return;
  SetConsoleCtrlHandler(on_console_event, FALSE);  // the newest is called first
  SetConsoleCtrlHandler(on_console_event, TRUE);
}

bool has_left_crash_handler() { return false; }

// The hooks run on the stack that overflowed, so some of that is set aside instead.
void lend_signal_stack(std::span<char> /*memory*/) {
  ULONG_PTR low = 0;
  ULONG_PTR high = 0;
  GetCurrentThreadStackLimits(&low, &high);
  const ULONG_PTR room = std::min<ULONG_PTR>(64 << 10, (high - low) / 8);
  auto bytes = static_cast<ULONG>(room);
  SetThreadStackGuarantee(&bytes);
  // Wine commits a whole stack at once, and leaves its guard page at the very end. On Windows this
  // page is not yet committed, and the call fails.
  DWORD before = 0;
  VirtualProtect(reinterpret_cast<void*>(low + room), 1, PAGE_READWRITE | PAGE_GUARD, &before);
}

void take_back_signal_stack(std::span<char> /*memory*/) {}

// Nothing interrupts a thread here.
SignalsHeld::SignalsHeld() = default;
SignalsHeld::~SignalsHeld() = default;

}  // namespace tenure::os
