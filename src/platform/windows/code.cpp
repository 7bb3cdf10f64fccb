// Stacks and loaded code on Windows. The tracker's lock is held in here, and so nothing may wait
// for the loader's: a plugin that is being loaded has that one, and wants the tracker's.
#include <unwind.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>

#include "platform/os.hpp"
#include "platform/windows/win32.hpp"
#include "tenure/detail/linkage.h"
// After <windows.h>.
#include <psapi.h>

namespace tenure::os {
namespace {

// Zeros if it is not there, as another thread may unload a module at any time.
template <class T>
T read(std::uintptr_t address) {
  T value{};
  const auto* from = reinterpret_cast<const void*>(address);
  return ReadProcessMemory(GetCurrentProcess(), from, &value, sizeof value, nullptr) ? value : T{};
}

std::uintptr_t headers_of(std::uintptr_t base) {
  return base + static_cast<std::uintptr_t>(read<IMAGE_DOS_HEADER>(base).e_lfanew);
}

// The GUID of the CodeView record, in the order in which it is written as text.
std::string build_id_of(std::uintptr_t base, const IMAGE_DATA_DIRECTORY& directory) {
  struct CodeView {
    char format[4];
    char guid[16];
  };
  for (std::size_t at = 0; at < directory.Size; at += sizeof(IMAGE_DEBUG_DIRECTORY)) {
    const auto entry = read<IMAGE_DEBUG_DIRECTORY>(base + directory.VirtualAddress + at);
    auto record = read<CodeView>(base + entry.AddressOfRawData);
    if (entry.Type != IMAGE_DEBUG_TYPE_CODEVIEW || std::memcmp(record.format, "RSDS", 4) != 0) {
      continue;
    }
    for (const auto& [begin, end] : {std::pair{0, 4}, {4, 6}, {6, 8}}) {
      std::reverse(record.guid + begin, record.guid + end);
    }
    return {record.guid, sizeof record.guid};
  }
  return {};
}

std::string path_of(HMODULE module) {
  std::wstring wide(kPathBytes, L'\0');
  wide.resize(GetModuleFileNameExW(GetCurrentProcess(), module, wide.data(), kPathBytes));
  std::ranges::replace(wide, L'\\', L'/');
  return narrow(wide);
}

std::vector<HMODULE> module_handles() {
  std::vector<HMODULE> handles;
  // It fails if the list changes while it is being read.
  for (int tries = 0; tries < 100; ++tries) {
    const auto room = static_cast<DWORD>(handles.size() * sizeof(HMODULE));
    DWORD bytes = 0;
    if (!EnumProcessModules(GetCurrentProcess(), handles.data(), room, &bytes)) continue;
    handles.resize(bytes / sizeof(HMODULE));
    if (bytes <= room) break;
  }
  return handles;
}

// DLLs share no variable, so one_mode.h marks those that have debug off with a section.
void check_mode(HMODULE module) {
  const std::uintptr_t headers = headers_of(reinterpret_cast<std::uintptr_t>(module));
  const auto file = read<IMAGE_NT_HEADERS>(headers).FileHeader;
  std::uintptr_t at =
      headers + offsetof(IMAGE_NT_HEADERS, OptionalHeader) + file.SizeOfOptionalHeader;
  for (WORD i = 0; i < file.NumberOfSections; ++i, at += sizeof(IMAGE_SECTION_HEADER)) {
    const auto section = read<IMAGE_SECTION_HEADER>(at);
    if (std::memcmp(section.Name, TENURE_DEBUG_OFF_SECTION, sizeof section.Name) == 0) {
      write_stderr({TENURE_MIXED_MODES_ERROR});
      std::abort();
    }
  }
}

constinit std::atomic<std::uint64_t> loads = 1;
constinit std::atomic<std::uint64_t> unloads = 0;

// LDR_DLL_NOTIFICATION_DATA, which no header declares.
struct LoaderNews {
  ULONG flags;
  const void* path;
  const void* name;
  HMODULE module;
};

void CALLBACK on_loader_news(ULONG reason, const LoaderNews* news, void* /*context*/) {
  const bool loaded = reason == 1;
  ++(loaded ? loads : unloads);
  if (loaded) check_mode(news->module);
}

void watch_modules() {
  // Our threads and hooks outlive a plugin that brought the runtime in.
  HMODULE self = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                     reinterpret_cast<const wchar_t*>(&loads), &self);
  using Register = LONG NTAPI(ULONG, decltype(on_loader_news)*, void*, void**);
  void* cookie = nullptr;
  exported<Register>(L"ntdll.dll", "LdrRegisterDllNotification")(0, on_loader_news, nullptr,
                                                                 &cookie);
  std::ranges::for_each(module_handles(), check_mode);
}

}  // namespace

std::string program_path() { return path_of(nullptr); }

// A frame pointer here may point anywhere in its frame. Every function has unwind tables instead.
Range chained_stack() { return {}; }

void walk_stack(Range /*chained*/, const void* frame,
                absl::FunctionRef<void(std::uintptr_t)> visit) {
  auto step = [&](_Unwind_Context* caller) {
    if (_Unwind_GetCFA(caller) > reinterpret_cast<std::uintptr_t>(frame)) {
      visit(_Unwind_GetIP(caller));
    }
  };
  _Unwind_Backtrace(
      [](_Unwind_Context* caller, void* function) {
        (*static_cast<decltype(step)*>(function))(caller);
        return _URC_NO_REASON;
      },
      &step);
}

std::vector<Module> loaded_modules() {
  std::vector<Module> modules;
  for (HMODULE module : module_handles()) {
    const auto base = reinterpret_cast<std::uintptr_t>(module);
    const auto image = read<IMAGE_NT_HEADERS>(headers_of(base)).OptionalHeader;
    modules.push_back({path_of(module),
                       build_id_of(base, image.DataDirectory[IMAGE_DIRECTORY_ENTRY_DEBUG]),
                       {base, base + image.SizeOfImage},
                       base});
  }
  return modules;
}

// The first call is made as the runtime starts.
ModuleCounts module_counts() {
  [[maybe_unused]] static const bool watching = (watch_modules(), true);
  return {loads, unloads};
}

}  // namespace tenure::os
