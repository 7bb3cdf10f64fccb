// The console and other programs, on Windows.
#include <fcntl.h>
#include <io.h>

#include <cstdlib>

#include "platform/os.hpp"
#include "platform/windows/win32.hpp"

// Unlike CommandLineToArgvW(), this does not bring the desktop's DLLs into a console program.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" int __wgetmainargs(int* count, wchar_t*** words, wchar_t*** environment, int wildcards,
                              int* new_mode);

namespace tenure::os {
namespace {

// CreateProcess() would look in the working directory too, which may hold a stranger's files.
std::wstring find_on_path(const std::string& name) {
  const wchar_t* directories = _wgetenv(L"PATH");
  wchar_t path[MAX_PATH] = {};
  if (directories != nullptr) {
    SearchPathW(directories, widen(name).c_str(), L".exe", MAX_PATH, path, nullptr);
  }
  return path;
}

}  // namespace

std::vector<std::string> start_command(int /*argc*/, char** /*argv*/) {
  _setmode(static_cast<int>(Stream::out), _O_BINARY);
  static const UINT consoles_own = GetConsoleOutputCP();
  SetConsoleOutputCP(CP_UTF8);
  std::atexit([] { SetConsoleOutputCP(consoles_own); });

  int count = 0;
  int new_mode = 0;
  wchar_t** wide = nullptr;
  wchar_t** environment = nullptr;
  __wgetmainargs(&count, &wide, &environment, 0, &new_mode);
  std::vector<std::string> words;
  for (int i = 1; i < count; ++i) words.push_back(narrow(wide[i]));
  return words;
}

std::optional<std::size_t> terminal_columns(Stream stream) {
  HANDLE console = handle(_get_osfhandle(static_cast<int>(stream)));
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  DWORD mode = 0;
  if (!GetConsoleScreenBufferInfo(console, &screen) || !GetConsoleMode(console, &mode) ||
      !SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING)) {
    return std::nullopt;
  }
  return screen.srWindow.Right - screen.srWindow.Left + 1;
}

// The words are options and names of files, which have no quotes and end in no backslash.
Subprocess::Subprocess(const std::vector<std::string>& command) {
  std::wstring line;
  for (const std::string& word : command) line += L'"' + widen(word) + L"\" ";
  STARTUPINFOW streams{};
  streams.cb = sizeof streams;
  streams.dwFlags = STARTF_USESTDHANDLES;
  HANDLE input = INVALID_HANDLE_VALUE;
  HANDLE output = INVALID_HANDLE_VALUE;
  CreatePipe(&streams.hStdInput, &input, nullptr, 0);
  CreatePipe(&output, &streams.hStdOutput, nullptr, 0);
  input_ = reinterpret_cast<std::intptr_t>(input);
  output_ = reinterpret_cast<std::intptr_t>(output);
  for (HANDLE its_end : {streams.hStdInput, streams.hStdOutput}) {
    SetHandleInformation(its_end, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  }
  PROCESS_INFORMATION child{};
  if (CreateProcessW(find_on_path(command.front()).c_str(), line.data(), nullptr, nullptr, TRUE,
                     CREATE_NO_WINDOW, nullptr, nullptr, &streams, &child)) {
    CloseHandle(child.hThread);
    process_ = reinterpret_cast<std::intptr_t>(child.hProcess);
  }
  for (HANDLE its_end : {streams.hStdInput, streams.hStdOutput}) CloseHandle(its_end);
}

Subprocess::~Subprocess() {
  for (const std::intptr_t pipe : {input_, output_}) CloseHandle(handle(pipe));
  if (process_ == 0) return;
  WaitForSingleObject(handle(process_), INFINITE);
  CloseHandle(handle(process_));
}

void Subprocess::write(std::string_view text) const {
  DWORD written = 0;
  WriteFile(handle(input_), text.data(), static_cast<DWORD>(text.size()), &written, nullptr);
}

std::string Subprocess::read() const {
  char text[4096];
  DWORD bytes = 0;
  return {text, ReadFile(handle(output_), text, sizeof text, &bytes, nullptr) ? bytes : 0};
}

}  // namespace tenure::os
