// Writing files on Windows without the C library, whose locks a crashed thread may hold.
#include <algorithm>
#include <charconv>
#include <cstring>
#include <utility>

#include "platform/os.hpp"
#include "platform/windows/win32.hpp"

namespace tenure::os {
namespace {

// Empty if the path is too long.
struct WidePath {
  explicit WidePath(const char* path) {
    if (MultiByteToWideChar(CP_UTF8, 0, path, -1, text, kPathBytes) == 0) text[0] = L'\0';
  }

  wchar_t text[kPathBytes];
};

// The text lasts until the next failure.
const char* take_failure() {
  static char text[256];
  constexpr DWORD flags =
      FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
  const DWORD length =
      FormatMessageA(flags, nullptr, GetLastError(), 0, text, sizeof text, nullptr);
  return length != 0 ? text : "Unknown error";
}

bool delete_on_close(HANDLE file, bool deletes) {
  FILE_DISPOSITION_INFO disposition{deletes};
  return SetFileInformationByHandle(file, FileDispositionInfo, &disposition, sizeof disposition);
}

// A file cannot be replaced while leakreport or a virus scanner is reading it.
bool replace(const WidePath& from, const WidePath& to) {
  const ULONGLONG deadline = GetTickCount64() + 1000;
  while (!MoveFileExW(from.text, to.text, MOVEFILE_REPLACE_EXISTING)) {
    const DWORD error = GetLastError();
    const bool in_use = error == ERROR_ACCESS_DENIED || error == ERROR_SHARING_VIOLATION;
    if (!in_use || GetTickCount64() > deadline) return false;
    Sleep(10);
  }
  return true;
}

}  // namespace

// What is not UTF-8 is taken to be in the system's code page, as main()'s arguments are.
std::u8string as_path(std::string_view name) {
  const std::string text = narrow(widen(name, narrow(widen(name)) == name ? CP_UTF8 : CP_ACP));
  return {text.begin(), text.end()};
}

FileReplacement::FileReplacement(const char* path) : path_(path) {
  char* end = std::copy_n(path, strnlen(path, kPathBytes), temporary_);
  *end++ = '.';
  std::memcpy(std::to_chars(end, end + 16, process_id()).ptr, ".tmp", 5);
  file_ = reinterpret_cast<std::intptr_t>(
      CreateFileW(WidePath(temporary_).text, GENERIC_WRITE | DELETE, 0, nullptr, CREATE_ALWAYS,
                  FILE_ATTRIBUTE_NORMAL, nullptr));
  named_ = handle(file_) != INVALID_HANDLE_VALUE;
  named_ ? void(delete_on_close(handle(file_), true)) : void(failure_ = take_failure());
}

FileReplacement::~FileReplacement() {
  if (handle(file_) != INVALID_HANDLE_VALUE) CloseHandle(handle(file_));
  if (named_) DeleteFileW(WidePath(temporary_).text);
}

void FileReplacement::write(std::uint64_t offset, const void* data, std::size_t bytes) {
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32);
  DWORD written = 0;
  if (failure_ == nullptr &&
      !WriteFile(handle(file_), data, static_cast<DWORD>(bytes), &written, &place)) {
    failure_ = take_failure();
  }
}

const char* FileReplacement::commit() {
  if (failure_ != nullptr) return failure_;
  delete_on_close(handle(file_), false);
  if (CloseHandle(handle(std::exchange(file_, -1))) &&
      replace(WidePath(temporary_), WidePath(path_))) {
    named_ = false;
  } else {
    failure_ = take_failure();
  }
  return failure_;
}

void write_stderr(std::initializer_list<const char*> parts) {
  for (const char* part : parts) {
    DWORD written = 0;
    WriteFile(GetStdHandle(STD_ERROR_HANDLE), part, static_cast<DWORD>(std::strlen(part)), &written,
              nullptr);
  }
}

void sleep_a_millisecond() { Sleep(1); }

}  // namespace tenure::os
