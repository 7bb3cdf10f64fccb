// Hooks on fatal signals that leave the program's handlers and exit status as they were.
#include <pthread.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <utility>

#include "platform/os.hpp"

namespace tenure::os {
namespace {

using Handler = void (*)(int, siginfo_t*, void*);

constexpr int kCrashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
constexpr int kInterruptions[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

// A handler that the program installs over ours may call ours in turn. So when we hook the signal
// again, it is with another function that has its own predecessor, and the chain cannot loop.
constexpr int kLayers = 3;

SignalHooks hooks;
struct sigaction predecessors[kLayers][NSIG];
int layers_used[NSIG];

// The crash that this thread last met, if that signal is blocked for as long as its handler runs.
__attribute__((tls_model("initial-exec"))) thread_local int blocked_crash = 0;

bool installed(int signal, Handler handler) {
  struct sigaction present {};
  sigaction(signal, nullptr, &present);
  return present.sa_sigaction == handler;
}

template <int Layer>
void on_signal(int signal, siginfo_t* info, void* context) {
  const int saved_errno = errno;
  const bool crash = std::ranges::count(kCrashes, signal) != 0;
  crash ? hooks.crashed() : hooks.interrupted();
  errno = saved_errno;

  const struct sigaction& next = predecessors[Layer][signal];
  if (next.sa_handler == SIG_DFL) {
    // A later handler may be calling us, with no `info`, where it would have found none to call.
    const bool chained = !installed(signal, on_signal<Layer>);
    if (chained && !crash) return;
    std::signal(signal, SIG_DFL);
    // A fault happens again on return, so that a core dump shows the real instruction.
    if (chained || !crash || signal == SIGTRAP || info->si_code <= 0) raise(signal);
    return;
  }
  if (crash) blocked_crash = (next.sa_flags & SA_NODEFER) == 0 ? signal : 0;
  (next.sa_flags & SA_SIGINFO) != 0 ? next.sa_sigaction(signal, info, context)
                                    : next.sa_handler(signal);
  if (crash && signal != SIGABRT && installed(signal, on_signal<Layer>)) hooks.recovered();
}

constexpr Handler kHandlers[kLayers] = {on_signal<0>, on_signal<1>, on_signal<2>};

void hook(int signal) {
  struct sigaction action {};
  sigaction(signal, nullptr, &action);
  if (action.sa_handler == SIG_IGN || layers_used[signal] == kLayers ||
      std::ranges::count(kHandlers, action.sa_sigaction) != 0) {
    return;
  }
  const int layer = layers_used[signal]++;
  predecessors[layer][signal] = action;
  // The mask and flags stay the predecessor's, so that it runs as it would have.
  if (action.sa_handler == SIG_DFL) action.sa_flags = SA_RESTART;
  action.sa_flags |= SA_SIGINFO | (signal == SIGSEGV ? SA_ONSTACK : 0);
  action.sa_sigaction = kHandlers[layer];
  sigaction(signal, &action, nullptr);
}

stack_t signal_stack() {
  stack_t present{};
  sigaltstack(nullptr, &present);
  return present;
}

}  // namespace

void hook_signals(Signals which, const SignalHooks& new_hooks) {
  hooks = new_hooks;
  std::ranges::for_each(kCrashes, hook);
  if (which == Signals::all) std::ranges::for_each(kInterruptions, hook);
}

bool has_left_crash_handler() {
  sigset_t blocked;
  pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
  return blocked_crash != 0 && sigismember(&blocked, blocked_crash) == 0;
}

void lend_signal_stack(std::span<char> memory) {
  const stack_t ours{.ss_sp = memory.data(), .ss_flags = 0, .ss_size = memory.size()};
  if ((signal_stack().ss_flags & SS_DISABLE) != 0) sigaltstack(&ours, nullptr);
}

void take_back_signal_stack(std::span<char> memory) {
  const stack_t none{.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = memory.size()};
  if (signal_stack().ss_sp == memory.data()) sigaltstack(&none, nullptr);
}

SignalsHeld::SignalsHeld() {
  static_assert(sizeof previous_ >= sizeof(sigset_t));
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, reinterpret_cast<sigset_t*>(previous_));
}

SignalsHeld::~SignalsHeld() {
  pthread_sigmask(SIG_SETMASK, reinterpret_cast<sigset_t*>(previous_), nullptr);
}

}  // namespace tenure::os
