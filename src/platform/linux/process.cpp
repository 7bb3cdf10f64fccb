// Processes and threads on Linux.
#include <pthread.h>
#include <semaphore.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "platform/os.hpp"

extern "C" __attribute__((weak, visibility("default"))) const char* tenure_default_options();

namespace tenure::os {

int process_id() { return getpid(); }
ThreadId thread_id() { return pthread_self(); }

std::string program_path() {
  // Read once: the link changes when the file is replaced.
  static const auto* const path = [] {
    std::error_code error;
    return new std::string(std::filesystem::read_symlink("/proc/self/exe", error));
  }();
  return *path;
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

const char* default_options() {
  return tenure_default_options != nullptr ? tenure_default_options() : nullptr;
}

// It waits for the thread. One that is starting holds locks in a sanitizer's allocator, and a child
// forked at that moment would hang on them.
ThreadId start_thread(void (*function)()) {
  struct Start {
    void (*body)();
    sem_t running;
  } start{function, {}};
  sem_init(&start.running, 0, 0);
  const auto run = [](void* argument) -> void* {
    auto* const given = static_cast<Start*>(argument);
    const auto body = given->body;
    pthread_setname_np(pthread_self(), "tenure");
    sem_post(&given->running);
    body();
    return nullptr;
  };
  const SignalsHeld held;
  pthread_t thread{};
  if (pthread_create(&thread, nullptr, run, &start) != 0) return 0;
  while (sem_wait(&start.running) != 0) continue;
  return thread;
}

void try_join(ThreadId thread) {
  for (int tries = 0; tries < 500 && pthread_tryjoin_np(thread, nullptr) == EBUSY; ++tries) {
    sleep_a_millisecond();
  }
}

bool is_last_thread() {
  // A main thread that has ended has no executable, but is still listed among the threads.
  char first = 0;
  if (readlink("/proc/self/exe", &first, 1) == 1) return false;
  constexpr unsigned own_links = 2;
  struct stat threads {};
  return stat("/proc/self/task", &threads) == 0 && threads.st_nlink == own_links + 2;
}

void at_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
  pthread_atfork(before, in_parent, in_child);
}

void at_thread_exit(void (*function)(void*), void* argument) {
  static const pthread_key_t key = [&] {
    pthread_key_t created{};
    pthread_key_create(&created, function);
    return created;
  }();
  pthread_setspecific(key, argument);
}

void at_exit(void (*orderly)(), void (* /*abrupt*/)()) {
  std::atexit(orderly);
  std::at_quick_exit(orderly);
}

bool is_in_disorderly_exit() { return false; }

}  // namespace tenure::os
