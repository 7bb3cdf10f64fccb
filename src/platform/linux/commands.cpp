// The terminal and other programs, on Linux.
#include <fcntl.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "platform/os.hpp"

namespace tenure::os {

std::vector<std::string> start_command(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);  // a reader that leaves early changes no exit status
  return {argv + std::min(argc, 1), argv + argc};
}

std::optional<std::size_t> terminal_columns(Stream stream) {
  if (isatty(static_cast<int>(stream)) == 0) return std::nullopt;
  winsize window{};
  ioctl(static_cast<int>(stream), TIOCGWINSZ, &window);
  return window.ws_col;
}

// A socket, unlike a pipe, can be written to with no risk of a signal.
Subprocess::Subprocess(const std::vector<std::string>& command) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return;
  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(),
                         [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  if (posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ) == 0) {
    process_ = child;
  }
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  input_ = output_ = ends[0];
}

Subprocess::~Subprocess() {
  if (input_ >= 0) close(static_cast<int>(input_));
  if (process_ != 0) waitpid(static_cast<pid_t>(process_), nullptr, 0);
}

void Subprocess::write(std::string_view text) const {
  send(static_cast<int>(input_), text.data(), text.size(), MSG_NOSIGNAL);
}

std::string Subprocess::read() const {
  char text[4096];
  const ssize_t bytes = TEMP_FAILURE_RETRY(::read(static_cast<int>(output_), text, sizeof text));
  return {text, static_cast<std::size_t>(std::max<ssize_t>(bytes, 0))};
}

}  // namespace tenure::os
