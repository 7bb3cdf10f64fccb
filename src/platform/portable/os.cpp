// For any other platform, with only standard C++. It has sites, captures and checkpoints, but no
// stacks. It saves after a crash too, though the standard does not promise that files work then.
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <random>
#include <system_error>
#include <thread>
#include <utility>

#include "platform/os.hpp"

namespace tenure::os {
namespace {

SignalHooks hooks;
std::atomic<ThreadId> last_id = 0;
std::atomic<ThreadId> finished = 0;  // the latest of start_thread()'s to do so
thread_local ThreadId own_id = 0;

// A signal that already has a handler is left to it, since it could not be called as it expects.
void hook(int signal, void (*handler)(int)) {
  const auto found = std::signal(signal, handler);
  if (found != SIG_DFL && found != SIG_ERR) std::signal(signal, found);
}

void on_crash(int signal) {
  std::signal(signal, SIG_DFL);
  hooks.crashed();
  std::raise(signal);
}

std::FILE* stream(std::intptr_t number) { return reinterpret_cast<std::FILE*>(number); }

}  // namespace

// A number that stands for one, in the names of files.
int process_id() {
  static const auto id = static_cast<int>(std::random_device()() >> 8);
  return id;
}

ThreadId thread_id() { return own_id != 0 ? own_id : own_id = ++last_id; }
std::string program_path() { return "program"; }

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

const char* default_options() { return nullptr; }

ThreadId start_thread(void (*function)()) try {
  const ThreadId id = ++last_id;
  std::thread([=] {
    own_id = id;
    function();
    finished = id;
  }).detach();
  return id;
} catch (const std::system_error&) {
  return 0;
}

void try_join(ThreadId thread) {
  for (int tries = 0; tries < 500 && finished != thread; ++tries) sleep_a_millisecond();
}

bool is_last_thread() { return false; }
void at_fork(void (* /*before*/)(), void (* /*in_parent*/)(), void (* /*in_child*/)()) {}

// The nearest there is: it runs among the thread_local destructors, and in exit() too.
void at_thread_exit(void (*function)(void*), void* argument) {
  thread_local const std::unique_ptr<void, void (*)(void*)> pending(argument, function);
}

void at_exit(void (*orderly)(), void (* /*abrupt*/)()) { std::atexit(orderly); }
bool is_in_disorderly_exit() { return false; }

Range chained_stack() { return {}; }
void walk_stack(Range /*chained*/, const void* /*frame*/,
                absl::FunctionRef<void(std::uintptr_t)> /*visit*/) {}
std::vector<Module> loaded_modules() { return {}; }
ModuleCounts module_counts() { return {}; }

void hook_signals(Signals /*which*/, const SignalHooks& new_hooks) {
  hooks = new_hooks;
  for (const int signal : {SIGSEGV, SIGILL, SIGFPE, SIGABRT}) hook(signal, on_crash);
}

bool has_left_crash_handler() { return false; }
void lend_signal_stack(std::span<char> /*memory*/) {}
void take_back_signal_stack(std::span<char> /*memory*/) {}
SignalsHeld::SignalsHeld() = default;
SignalsHeld::~SignalsHeld() = default;

std::u8string as_path(std::string_view name) { return {name.begin(), name.end()}; }

FileReplacement::FileReplacement(const char* path) : path_(path) {
  std::snprintf(temporary_, sizeof temporary_, "%s.%d.tmp", path, process_id());
  file_ = reinterpret_cast<std::intptr_t>(std::fopen(temporary_, "wb"));
  named_ = file_ != 0;
  if (!named_) failure_ = std::strerror(errno);
}

FileReplacement::~FileReplacement() {
  if (file_ != 0) std::fclose(stream(file_));
  if (named_) std::remove(temporary_);
}

void FileReplacement::write(std::uint64_t offset, const void* data, std::size_t bytes) {
  if (failure_ == nullptr && (std::fseek(stream(file_), static_cast<long>(offset), SEEK_SET) != 0 ||
                              std::fwrite(data, 1, bytes, stream(file_)) != bytes)) {
    failure_ = std::strerror(errno);
  }
}

const char* FileReplacement::commit() {
  if (failure_ != nullptr) return failure_;
  named_ = std::fclose(stream(std::exchange(file_, 0))) != 0 || std::rename(temporary_, path_) != 0;
  return named_ ? std::strerror(errno) : nullptr;
}

void write_stderr(std::initializer_list<const char*> parts) {
  for (const char* part : parts) std::fputs(part, stderr);
}

void sleep_a_millisecond() { std::this_thread::sleep_for(std::chrono::milliseconds(1)); }

}  // namespace tenure::os
