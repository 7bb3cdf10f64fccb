#include "tracker/recorder.hpp"

#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>
#include <absl/time/clock.h>

#include <cerrno>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <filesystem>
#include <mutex>
#include <thread>

#include "capture/writer.hpp"
#include "platform/os.hpp"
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
  std::string path;     // absolute, in case the working directory changes
  std::string shown;
  std::atomic<bool> warned = false;
};

// Saves checkpoints, and keeps the time for a program without frames.
struct Background {
  std::mutex mutex;
  std::condition_variable wake;
  bool stopping = false;
  std::thread thread;
};

struct State {
  std::atomic<Destination*> destination;  // null while nothing is being recorded
  Destination* inherited;                 // the parent's, in a child that has yet to start its own
  Background* background;
  std::atomic<Ending> ending;
  std::atomic<os::ThreadId> writer;
  std::atomic<os::ThreadId> crashed;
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

// libFuzzer saves no reproducer for a signal that already has a handler, or if its death callback
// is replaced.
void hook(os::Signals which) {
  if (sanitizers::has_fuzzer()) return;
  os::hook_signals(which, {on_crash, on_recovery, save_now});
  sanitizers::on_death([] {
    if (state.ending != Ending::exit) on_crash();  // after exit it is only LeakSanitizer
  });
}

void run(Background& background, bool saved_already) {
  using Seconds = std::chrono::duration<double>;
  const sanitizers::Unseen unseen;
  const double period = options().checkpoint_seconds > 0 ? options().checkpoint_seconds : 1e6;
  const auto now = [] { return static_cast<double>(elapsed_microseconds()) / 1e6; };
  for (double due = saved_already ? now() + period : 0;;) {
    const double longest = follow_the_time() ? capture::kSecondsPerTick / 2 : period;
    if (now() >= due) {
      // A save that is slow for its period leaves the disk at least half of the time.
      const double began = now();
      save_now();
      due = std::max(began + period, 2 * now() - began);
    }
    std::unique_lock lock(background.mutex);
    const Seconds pause(std::min(longest, due - now()));
    if (background.wake.wait_for(lock, pause, [&] { return background.stopping; })) return;
  }
}

void start_background(bool saved_already) {
  if (state.background != nullptr) return;
  const os::SignalsHeld held;  // they are for the program's threads
  auto* background = state.background = new Background;
  try {
    background->thread = std::thread(run, std::ref(*background), saved_already);
  } catch (const std::system_error& error) {
    std::fprintf(stderr, "tenure: warning: no thread for checkpoints: %s\n", error.what());
  }
}

void stop_background() {
  const sanitizers::Unseen unseen;
  Background* background = state.background;
  if (background == nullptr || !background->thread.joinable()) return;
  std::unique_lock lock(background->mutex);
  background->stopping = true;
  lock.unlock();
  background->wake.notify_one();
  background->thread.join();
}

void on_exit() {
  Destination* destination = state.destination;
  if (destination == nullptr) return;
  stop_background();
  follow_the_time();
  Ending expected = Ending::checkpoint;
  state.ending.compare_exchange_strong(expected, Ending::exit);
  if (save(*destination) && destination->pattern.empty()) {
    std::fprintf(stderr, "tenure: saved %s; run leakreport to read it\n",
                 destination->shown.c_str());
  }
}

void locate(Destination& destination, const std::string& pattern) {
  const std::string pid = std::to_string(os::process_id());
  fs::path path = absl::StrReplaceAll(pattern, {{"%p", pid}});
  std::error_code ignored;  // the first save names what is wrong
  if (pattern.empty()) {
    fs::create_directory("tenure-captures", ignored);
    path = absl::StrFormat(
        "tenure-captures/%s-%s-%s.tenure", fs::path(records.program).filename().string(),
        absl::FormatTime("%Y%m%d-%H%M%S", absl::Now(), absl::LocalTimeZone()), pid);
  }
  const fs::path absolute = fs::absolute(path, ignored);
  const fs::path resolved = fs::weakly_canonical(absolute, ignored);
  destination.pattern = pattern.empty() ? "" : (fs::absolute(pattern, ignored)).string();
  destination.path = resolved.empty() ? absolute : resolved;
  destination.shown = printable(path.string());
}

void record_to(const std::string& pattern) {
  struct All : std::deque<Destination> {};
  Destination& destination = immortal<All>().emplace_back();
  locate(destination, pattern);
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
  record_to(pattern);
  start_background(false);
}

}  // namespace

void on_start() {
  if (is_off()) return;
  std::atexit(on_exit);  // ahead of every global's destructor, so it runs after them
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
  struct Orphans : std::vector<Background*> {};  // their threads are gone, but they are no leak
  immortal<Orphans>().push_back(std::exchange(state.background, nullptr));
  state.writer = 0;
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
  locate(destination, {path.data, path.size});
  detail::follow_the_time();
  return save(destination);
}

}  // namespace tenure
