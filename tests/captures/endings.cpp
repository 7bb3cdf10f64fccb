// Programs that end in every way there is.
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <filesystem>
#include <stdexcept>
#include <vector>

#include "game.hpp"
#include "tenure/capture.hpp"

namespace {

// Ten frames, and ten objects.
void warm_up() { play(10); }

void say(const char* text) { REQUIRE(write(STDOUT_FILENO, text, std::strlen(text)) > 0); }

int recurse(int depth) {
  volatile char room[1000] = {};
  return depth < 0 ? 0 : recurse(depth + 1) + room[0];
}

void write_to_null() {
  int* volatile nowhere = nullptr;
  *nowhere = 1;
}

void end(std::string_view how) {
  if (how == "exit") std::exit(7);
  if (how == "quick_exit") std::quick_exit(7);
  if (how == "_Exit") std::_Exit(7);
  if (how == "abort") std::abort();
  if (how == "throw") throw std::runtime_error("uncaught");
  if (how == "null") write_to_null();
  if (how == "overflow") recurse(0);
  if (how == "violation") things.lease({});
  if (how == "SIGINT") raise(SIGINT);
  if (how == "SIGTERM") raise(SIGTERM);
}

PROGRAM(ends) {
  warm_up();
  end(arguments[0]);
}

PROGRAM(ends_on_a_thread) {
  std::thread([&] {
    warm_up();
    end(arguments[0]);
  }).join();
}

PROGRAM(main_thread_leaves_first) {
  warm_up();
  std::thread([] { pause_for(20); }).detach();
  pthread_exit(nullptr);
}

PROGRAM(goes_on_after_a_violation) {
  warm_up();
  const Handle thing = things.create();
  for (int i = 0; i < 4; ++i) things.destroy(thing);
  end(arguments[0]);
}

// The first argument says whether the handler is older or newer than tenure's.
void handle(char** arguments, int signal, void (*handler)(int)) {
  const bool early = arguments[0] == std::string_view("early");
  if (!early) warm_up();
  std::signal(signal, handler);
  if (early) warm_up();
}

PROGRAM(handles_interrupt) {
  handle(arguments, SIGINT, [](int) { say("handled "); });
  raise(SIGINT);
  raise(SIGINT);
  play(5);
}

PROGRAM(exits_from_crash_handler) {
  handle(arguments, SIGSEGV, [](int) { std::exit(42); });
  write_to_null();
}

PROGRAM(jumps_out_of_crash_handler) {
  static sigjmp_buf before;
  handle(arguments, SIGSEGV, [](int) { siglongjmp(before, 1); });
  if (sigsetjmp(before, 1) == 0) write_to_null();
}

// As crash reporters do: installed before the first frame, over what they find.
PROGRAM(chains_crash_handler) {
  static void (*previous)(int) = std::signal(SIGSEGV, [](int signal) {
    say("handled ");
    if (previous != SIG_DFL) return previous(signal);
    std::signal(signal, SIG_DFL);
  });
  warm_up();
  write_to_null();
}

PROGRAM(ignores_termination) {
  std::signal(SIGTERM, SIG_IGN);
  warm_up();
  raise(SIGTERM);
}

// The signal is likely to arrive while this thread has the tracker's lock.
PROGRAM(exits_from_timer) {
  std::signal(SIGALRM, [](int) { std::exit(7); });
  ualarm(30000, 0);
  while (true) tenure::mark("busy");
}

// Changes every kind of record, for ever.
PROGRAM(churns) {
  std::vector<Handle> held(20000);
  for (std::size_t step = 0;; ++step) {
    const tenure::Scope scope{"wave"};
    Things own{"own"};
    for (int i = 0; i < 100; ++i) {
      Handle& thing = held[(step * 100 + static_cast<std::size_t>(i)) * 7919 % held.size()];
      things.destroy(thing);
      thing = things.create();
      things.describe(thing, "label");
      own.create();
    }
    tenure::mark("wave");
    tenure::frame();
    if (step == 0) say("\n");
  }
}

PROGRAM(disk_fills_up) {
  warm_up();
  REQUIRE(tenure::save_capture());
  const rlimit limit{16384, 16384};
  setrlimit(RLIMIT_FSIZE, &limit);
  for (int i = 0; i < 10000; ++i) things.create();
  tenure::frame();
  REQUIRE(!tenure::save_capture() && !tenure::save_capture());
}

PROGRAM(moves) {
  const bool early = arguments[0] == std::string_view("early");
  if (!early) warm_up();
  std::filesystem::create_directory("elsewhere");
  std::filesystem::current_path("elsewhere");
  play(early ? 15 : 5);
}

// The parent plays 10 frames, and its child as many more as the argument says.
PROGRAM(forks) {
  warm_up();
  const pid_t child = fork();
  if (child == 0) {
    std::filesystem::current_path("/");
    play(std::atoi(arguments[0]));
    return end(arguments[1]);
  }
  waitpid(child, nullptr, 0);
  std::printf("%d", child);
}

PROGRAM(prints_its_id) {
  warm_up();
  std::printf("%d", getpid());
}

}  // namespace
