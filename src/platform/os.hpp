// What the runtime needs from the operating system.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace tenure::os {

// Processes and threads.

using ThreadId = std::uintptr_t;  // never 0

int process_id();
ThreadId thread_id();
std::string program_path();
// A thread that takes no signals. Unlike std::thread, it leaves nothing on the heap for a leak
// checker to find after fork(). 0 on failure.
ThreadId start_thread(void (*function)());
// Gives up after half a second.
void try_join(ThreadId thread);
// Whether the main thread has ended, and every other but the caller.
bool is_last_thread();
// `before` runs ahead of fork(); one of the others runs after it.
void at_fork(void (*before)(), void (*in_parent)(), void (*in_child)());
// Runs after the calling thread's thread_local objects are gone, but not in exit(). All callers
// pass the same function.
void at_thread_exit(void (*function)(void*), void* argument);

// Stacks and code.

struct Range {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;

  bool contains(std::uintptr_t address) const { return address - begin < end - begin; }
};

Range thread_stack();
// Whether the page of `address` can be read. It costs a system call.
bool readable(std::uintptr_t address);

struct Module {
  std::string path;
  std::string build_id;  // its bytes; empty if it has none
  Range code;
  std::uintptr_t bias = 0;  // added to the addresses in the file
};

std::vector<Module> loaded_modules();

struct ModuleCounts {
  std::uint64_t loads = 0;
  std::uint64_t unloads = 0;

  bool operator==(const ModuleCounts&) const = default;
};

ModuleCounts module_counts();

// Signals.

enum class Signals { crashes, all };

struct SignalHooks {
  void (*crashed)();
  void (*recovered)();    // the program's own handler has dealt with the crash
  void (*interrupted)();  // asked to stop, which it may or may not do
};

// Runs a hook and then whatever the signal would have done. A second call puts the hooks in front
// of handlers that the program has installed since the first.
void hook_signals(Signals which, const SignalHooks& hooks);
// Whether this thread has jumped out of the program's handler of its last crash.
bool has_left_crash_handler();

// Lets the hooks run when the calling thread overflows its stack, unless it has such room already.
void lend_signal_stack(std::span<char> memory);
void take_back_signal_stack(std::span<char> memory);

// Holds signals back from this thread, and from threads that it starts.
class SignalsHeld {
 public:
  SignalsHeld();
  SignalsHeld(const SignalsHeld&) = delete;
  SignalsHeld& operator=(const SignalsHeld&) = delete;
  ~SignalsHeld();

 private:
  alignas(std::uint64_t) char previous_[128] = {};
};

// Files. These neither allocate nor lock, so a signal handler may use them.

constexpr std::size_t kPathBytes = 4096;

// Writes a temporary file, which replaces `path` only if all of it was written. Where the file
// system allows, it has no name until then, so that a killed process leaves nothing behind.
class FileReplacement {
 public:
  explicit FileReplacement(const char* path);
  FileReplacement(const FileReplacement&) = delete;
  FileReplacement& operator=(const FileReplacement&) = delete;
  ~FileReplacement();

  void write(std::uint64_t offset, const void* data, std::size_t bytes);
  // Null, or the cause of the first failure.
  const char* commit();

 private:
  int open_unnamed();
  bool give_name();
  void fail(int error);

  const char* path_;
  const char* failure_ = nullptr;
  int file_ = -1;
  bool named_ = false;
  char temporary_[kPathBytes + 32] = {};
};

void write_stderr(std::initializer_list<const char*> parts);
void sleep_a_millisecond();

}  // namespace tenure::os
