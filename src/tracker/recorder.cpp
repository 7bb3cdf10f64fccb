#include "tracker/recorder.hpp"

#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>
#include <absl/time/clock.h>

#include <cerrno>
#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <filesystem>
#include <memory>
#include <mutex>

#include "capture/writer.hpp"
#include "platform/os.hpp"
#include "symbols/location.hpp"
#include "symbols/printable.hpp"
#include "tenure/capture.hpp"
#include "tracker/options.hpp"
#include "tracker/records.hpp"
#include "tracker/timeline.hpp"

namespace tenure::detail::recorder {
namespace {

using capture::Ending;
namespace fs = std::filesystem;

// Never freed, as a signal handler may be reading it.
struct Destination {
  std::string pattern;  // as it was asked for; empty for a new file in tenure-captures/
  fs::path directory;   // the working directory at that time
  std::string path;     // absolute, in case the working directory changes
  std::string shown;
  std::atomic<bool> warned = false;
};

// Saves checkpoints, and keeps the time for a program without frames.
struct Background {
  std::mutex mutex;
  std::condition_variable wake;
  bool stopping = false;
  bool started = false;
  double due = 0;  // the next checkpoint, in seconds
  os::ThreadId thread = 0;
};

struct State {
  std::atomic<Destination*> destination;  // null while nothing is being recorded
  Destination* inherited;                 // the parent's, in a child that has yet to start its own
  std::atomic<Ending> ending;
  std::atomic<os::ThreadId> writer;
  std::atomic<os::ThreadId> crashed;
  bool parent_had_thread;
  bool hooked_at_creation;
  bool hooked_at_frame;
};

constinit State state{};

bool is_off() { return options().capture == "off"; }

// One at a time, so that the last save is also the last to be renamed into place.
bool save(Destination& destination) {
  const int saved_errno = errno;
  const os::SignalsHeld held;
  const sanitizers::Unseen unseen;
  const os::ThreadId self = os::thread_id();
  for (os::ThreadId other = 0; !state.writer.compare_exchange_strong(other, self); other = 0) {
    if (other == self) return false;
    if (os::is_last_thread()) state.writer = 0;  // it was ended in mid-save
    os::sleep_a_millisecond();
  }
  const char* failure = capture::write(records, state.ending, destination.path.c_str());
  state.writer = 0;
  if (failure != nullptr && !destination.warned.exchange(true)) {
    os::write_stderr({"tenure: warning: cannot write the capture ", destination.shown.c_str(), ": ",
                      failure, "\n"});
  }
  errno = saved_errno;
  return failure == nullptr;
}

// The first cause stands: the abort that follows a violation is no crash.
void on_crash() {
  if (state.ending == Ending::violation) return;
  state.crashed = os::thread_id();
  save_last(Ending::crash);
}

void on_recovery() {
  Ending expected = Ending::crash;
  state.ending.compare_exchange_strong(expected, Ending::checkpoint);
  state.crashed = 0;
}

// libFuzzer saves no reproducer for a signal that already has a handler.
void hook(os::Signals which) {
  if (!sanitizers::has_fuzzer()) os::hook_signals(which, {on_crash, on_recovery, save_now});
}

double now() { return static_cast<double>(elapsed_microseconds()) / 1e6; }
double period() { return options().checkpoint_seconds > 0 ? options().checkpoint_seconds : 1e9; }

void run_background() {
  const sanitizers::Unseen unseen;
  auto& background = immortal<Background>();
  // A program whose main thread has left by pthread_exit() ends with its last thread.
  while (!os::is_last_thread()) {
    const double longest = follow_the_time() ? capture::kSecondsPerTick / 2 : 0.25;
    if (const double began = now(); began >= background.due) {
      save_now();
      // A save that is slow for its period leaves the disk at least half of the time.
      background.due = std::max(began + period(), 2 * now() - began);
    }
    std::unique_lock lock(background.mutex);
    const std::chrono::duration<double> pause(std::min(longest, background.due - now()));
    if (background.wake.wait_for(lock, pause, [&] { return background.stopping; })) return;
  }
}

void start_background(bool saved_already) {
  auto& background = immortal<Background>();
  if (std::exchange(background.started, true)) return;
  // ThreadSanitizer kills a child that starts a thread, if its parent had several.
  if (state.parent_had_thread && sanitizers::has_thread_sanitizer()) return;
  follow_the_time();  // or the time would start whenever the thread first runs
  background.due = saved_already ? now() + period() : 0;
  background.thread = os::start_thread(run_background);
  if (background.thread == 0) os::write_stderr({"tenure: warning: no thread for checkpoints\n"});
}

// Returns the thread, which has yet to end, or 0.
os::ThreadId stop_background() {
  const sanitizers::Unseen unseen;
  auto& background = immortal<Background>();
  if (background.thread == 0 || background.thread == os::thread_id()) return 0;
  std::unique_lock lock(background.mutex);
  background.stopping = true;
  lock.unlock();
  background.wake.notify_one();
  return background.thread;
}

fs::path working_directory() {
  std::error_code ignored;
  return fs::current_path(ignored);
}

// Where the user stands, who reads our messages.
struct FirstDirectory {
  fs::path path = working_directory();
};

void save_at_exit(Destination& destination) {
  follow_the_time();
  if (os::has_left_crash_handler()) on_recovery();
  Ending expected = Ending::checkpoint;
  state.ending.compare_exchange_strong(expected, Ending::exit);
  if (save(destination) && destination.pattern.empty()) {
    os::write_stderr(
        {"tenure: saved ", destination.shown.c_str(), "; run leakreport to read it\n"});
  }
}

// The join comes last, as the save has waited for a checkpoint however slow. The thread never ends
// if it wants a lock that this one held when a signal handler called exit().
void on_exit() {
  const os::ThreadId background = stop_background();
  if (Destination* destination = state.destination) save_at_exit(*destination);
  const sanitizers::Unseen unseen;
  if (background != 0) os::try_join(background);
}

void locate(Destination& destination, const std::string& pattern, const fs::path& directory) {
  const std::string pid = std::to_string(os::process_id());
  fs::path path = os::as_path(absl::StrReplaceAll(pattern, {{"%p", pid}}));
  std::error_code ignored;  // the first save names what is wrong
  if (pattern.empty()) {
    fs::create_directory(directory / "tenure-captures", ignored);
    path = os::as_path(absl::StrFormat(
        "tenure-captures/%s-%s-%s.tenure", std::string(symbols::base_name(records.program)),
        absl::FormatTime("%Y%m%d-%H%M%S", absl::Now(), absl::LocalTimeZone()), pid));
  }
  const fs::path absolute = directory / path;
  const fs::path resolved = fs::weakly_canonical(absolute, ignored);
  destination.pattern = pattern;
  destination.directory = directory;
  destination.path = (resolved.empty() ? absolute : resolved).string();
  const bool moved = directory != immortal<FirstDirectory>().path;
  destination.shown = printable((moved ? absolute : path).string());
}

void record_to(const std::string& pattern, const fs::path& directory = working_directory()) {
  struct All : std::deque<Destination> {};
  Destination& destination = immortal<All>().emplace_back();
  locate(destination, pattern, directory);
  state.destination = &destination;
  state.inherited = nullptr;
}

// A child that goes on working gets a file of its own. One that only calls exec() or exits has
// none.
void resume_in_child() {
  fs::path pattern = state.inherited->pattern;
  if (!pattern.empty() && pattern.string().find("%p") == std::string::npos) {
    pattern.replace_extension(".%p" + pattern.extension().string());
  }
  record_to(pattern.string(), state.inherited->directory);
  start_background(false);
}

}  // namespace

void on_start() {
  if (is_off()) return;
  immortal<FirstDirectory>();
  immortal<Background>();
  os::at_exit(on_exit, save_now);
  // Only now, so that a hook of the program's own, or libFuzzer's, takes the place of ours.
  if (!sanitizers::has_fuzzer()) sanitizers::on_death(on_crash);
  if (!options().capture) return;
  record_to(*options().capture);
  save_now();
  hook(os::Signals::crashes);
  start_background(true);
}

// Interruptions are hooked late, as libraries such as SDL leave a signal alone if it has a handler.
void on_new_stack() {
  if (state.inherited != nullptr) resume_in_child();
  if (state.destination != nullptr && !std::exchange(state.hooked_at_creation, true)) {
    hook(os::Signals::all);
  }
}

void on_frame() {
  if (state.crashed.load() == os::thread_id()) on_recovery();
  if (state.inherited != nullptr) resume_in_child();
  if (std::exchange(state.hooked_at_frame, true) || is_off()) return;
  if (state.destination == nullptr) record_to("");
  hook(os::Signals::all);
  start_background(false);
}

void on_fork() {
  if (Destination* parents = state.destination.exchange(nullptr)) state.inherited = parents;
  if (is_off()) return;
  state.parent_had_thread = state.parent_had_thread || immortal<Background>().started;
  std::construct_at(&immortal<Background>());  // its thread is gone, and may have held its lock
  state.writer = 0;
}

void on_sanitizer_report() {
  if (state.ending == Ending::crash) return;
  on_crash();
  on_recovery();
}

void save_now() {
  if (Destination* destination = state.destination) save(*destination);
}

void save_last(Ending ending) {
  state.ending = ending;
  save_now();
}

}  // namespace tenure::detail::recorder

namespace tenure {

bool start_capture(detail::Text path) {
  using namespace detail::recorder;
  if (is_off()) return false;
  {
    const detail::TrackerLock lock;
    if (path.size == 0 && state.inherited != nullptr) resume_in_child();
    if (path.size != 0 || state.destination == nullptr) record_to({path.data, path.size});
    hook(os::Signals::all);
    start_background(true);
  }
  detail::follow_the_time();
  return save(*state.destination);
}

bool save_capture(detail::Text path) {
  using namespace detail::recorder;
  if (path.size == 0 || is_off()) return start_capture();
  Destination destination;
  {
    const detail::TrackerLock lock;
    locate(destination, {path.data, path.size}, working_directory());
    start_background(true);  // to keep the time for the next snapshot
  }
  detail::follow_the_time();
  return save(destination);
}

}  // namespace tenure
