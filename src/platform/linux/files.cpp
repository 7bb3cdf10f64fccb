// Writing files with calls that are safe in a signal handler.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <utility>

#include "platform/os.hpp"

namespace tenure::os {
namespace {

constexpr std::string_view kOpenFiles = "/proc/thread-self/fd/";

// Beside `path`. `scratch` has room for one.
int open_unnamed(const char* path, char* scratch) {
  const char* slash = std::strrchr(path, '/');
  if (slash == nullptr || access(kOpenFiles.data(), X_OK) != 0) return -1;
  const auto length = static_cast<std::size_t>(slash + 1 - path);
  *stpncpy(scratch, path, std::min(length, kPathBytes)) = '\0';
  return open(scratch, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
}

bool give_name(int file, const char* name) {
  char link[kOpenFiles.size() + 16] = {};
  std::to_chars(link + kOpenFiles.copy(link, kOpenFiles.size()), std::end(link), file);
  return linkat(AT_FDCWD, link, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

const char* take_failure() {
  const int error = errno;
  if (error == EFBIG) {
    // A limit on file size also sends a signal, which would kill the program once it is let
    // through.
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGXFSZ);
    const timespec no_wait{};
    sigtimedwait(&signals, nullptr, &no_wait);
  }
  return strerrordesc_np(error);
}

}  // namespace

std::u8string as_path(std::string_view name) { return {name.begin(), name.end()}; }

FileReplacement::FileReplacement(const char* path) : path_(path) {
  struct stat status {};
  if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
    failure_ = "Not a regular file";  // a rename would put the capture in a device's place
    return;
  }
  file_ = open_unnamed(path, temporary_);
  char* end = stpncpy(temporary_, path, kPathBytes);
  *end++ = '.';
  std::memcpy(std::to_chars(end, end + 16, getpid()).ptr, ".tmp", 5);
  unlink(temporary_);
  if (file_ < 0) {
    file_ = open(temporary_, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    named_ = file_ >= 0;
  }
  // A program that has closed its standard output may still print.
  if (const auto low = static_cast<int>(file_); low >= 0 && low <= STDERR_FILENO) {
    file_ = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(low);
  }
  if (file_ < 0) failure_ = take_failure();
}

FileReplacement::~FileReplacement() {
  if (file_ >= 0) close(static_cast<int>(file_));
  if (named_) unlink(temporary_);
}

void FileReplacement::write(std::uint64_t offset, const void* data, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes && failure_ == nullptr;) {
    const ssize_t written = pwrite(static_cast<int>(file_), static_cast<const char*>(data) + done,
                                   bytes - done, static_cast<off_t>(offset + done));
    if (written >= 0) done += static_cast<std::size_t>(written);
    if (written < 0 && errno != EINTR) failure_ = take_failure();
  }
}

const char* FileReplacement::commit() {
  if (failure_ != nullptr) return failure_;
  const auto file = static_cast<int>(std::exchange(file_, -1));
  named_ = named_ || give_name(file, temporary_);
  if (close(file) == 0 && named_ && std::rename(temporary_, path_) == 0) {
    named_ = false;
  } else {
    failure_ = take_failure();
  }
  return failure_;
}

void write_stderr(std::initializer_list<const char*> parts) {
  for (const char* part : parts) {
    if (::write(STDERR_FILENO, part, std::strlen(part)) < 0) return;
  }
}

void sleep_a_millisecond() {
  const timespec millisecond{0, 1'000'000};
  nanosleep(&millisecond, nullptr);
}

}  // namespace tenure::os
