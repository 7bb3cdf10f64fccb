// <windows.h>, and its wide strings.
#pragma once

#include <windows.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace tenure::os {

// Both replace what is malformed.
inline std::wstring widen(std::string_view text, UINT code_page = CP_UTF8) {
  const auto size = static_cast<int>(text.size());
  std::wstring wide(text.size(), L'\0');
  const int used = MultiByteToWideChar(code_page, 0, text.data(), size, wide.data(), size);
  return wide.erase(static_cast<std::size_t>(used));
}

inline std::string narrow(std::wstring_view wide) {
  const auto size = static_cast<int>(wide.size());
  std::string text(3 * wide.size(), '\0');
  const int used =
      WideCharToMultiByte(CP_UTF8, 0, wide.data(), size, text.data(), 3 * size, nullptr, nullptr);
  return text.erase(static_cast<std::size_t>(used));
}

inline HANDLE handle(std::intptr_t number) { return reinterpret_cast<HANDLE>(number); }

// Null if the module has none of that name.
template <class Function>
Function* exported(const wchar_t* module, const char* name) {
  const FARPROC found = GetProcAddress(GetModuleHandleW(module), name);
  return reinterpret_cast<Function*>(reinterpret_cast<void (*)()>(found));
}

}  // namespace tenure::os
