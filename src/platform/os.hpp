// What tenure needs from the operating system. Each folder beside this file defines all of it, and
// the build takes one. Paths are in UTF-8 on Windows, and have forward slashes.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tenure::os {

// Processes and threads.

using ThreadId = std::uintptr_t;  // never 0

int process_id();
ThreadId thread_id();
std::string program_path();
// Empty if it is not set.
std::string environment_variable(const char* name);
// What the program's tenure_default_options() returns; null if it has no such function.
const char* default_options();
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
// `orderly` runs in exit(), after the destructors of globals that are constructed later. Where the
// system tells a library of an end that passes exit() by, `abrupt` runs on the last thread.
void at_exit(void (*orderly)(), void (*abrupt)());
// Whether this thread is in an exit() that destroys globals ahead of its thread_local objects,
// which is the reverse of the standard's order.
bool is_in_disorderly_exit();

// Stacks and code.

struct Range {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;

  bool contains(std::uintptr_t address) const { return address - begin < end - begin; }
};

// This thread's stack, if frame pointers chain the frames on it. Otherwise it is empty.
Range chained_stack();
// Visits return addresses, from that of the function whose frame is `frame` outwards. `chained` is
// what chained_stack() gave this thread.
void walk_stack(Range chained, const void* frame, absl::FunctionRef<void(std::uintptr_t)> visit);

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

// Signals, and what stands for them on Windows.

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
  [[maybe_unused]] alignas(std::uint64_t) char previous_[128] = {};
};

// Files.

// A name in the form that std::filesystem must be given: on Windows it may garble a std::string.
std::u8string as_path(std::string_view name);

// The rest of this part neither allocates nor locks, so a signal handler may use it.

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
  const char* path_;
  const char* failure_ = nullptr;
  std::intptr_t file_ = -1;
  bool named_ = false;  // the temporary file is ours to remove
  char temporary_[kPathBytes + 32] = {};
};

void write_stderr(std::initializer_list<const char*> parts);
void sleep_a_millisecond();

// Commands.

// Readies the standard streams for a command's UTF-8 output, and returns the words after its name.
std::vector<std::string> start_command(int argc, char** argv);

enum class Stream { out = 1, err = 2 };

// Nothing unless the stream is a terminal that takes escape codes; 0 if it does not tell its width.
std::optional<std::size_t> terminal_columns(Stream stream);

// A program from the PATH, run with no shell. One that could not be started has no output.
class Subprocess {
 public:
  explicit Subprocess(const std::vector<std::string>& command);
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;
  ~Subprocess();

  void write(std::string_view text) const;
  // Waits for some of its output. Empty at the end.
  std::string read() const;

 private:
  [[maybe_unused]] std::intptr_t process_ = 0;
  [[maybe_unused]] std::intptr_t input_ = -1;
  [[maybe_unused]] std::intptr_t output_ = -1;
};

}  // namespace tenure::os
