#include "symbols/printable.hpp"

#include <absl/strings/str_format.h>

#include <cwchar>
#include <locale>

namespace tenure {
namespace {

bool is_control(char32_t c) {
  const bool reorders = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
  const bool surrogate = c >= 0xd800 && c <= 0xdfff;
  return c < 0x20 || (c >= 0x7f && c < 0xa0) || reorders || surrogate;
}

// The standard facet has a protected destructor.
struct Utf8 : std::codecvt<char32_t, char8_t, std::mbstate_t> {};

}  // namespace

std::string printable(std::string_view text) {
  const Utf8 utf8;
  std::string shown;
  while (!text.empty()) {
    const auto* begin = reinterpret_cast<const char8_t*>(text.data());
    const char8_t* next = begin;
    char32_t c = 0;
    char32_t* decoded = &c;
    std::mbstate_t state{};
    utf8.in(state, begin, begin + text.size(), next, &c, &c + 1, decoded);
    const bool safe = decoded != &c && !is_control(c);
    const std::size_t bytes = safe ? static_cast<std::size_t>(next - begin) : 1;
    shown += safe ? std::string(text.substr(0, bytes))
                  : absl::StrFormat("\\x%02x", static_cast<unsigned char>(text[0]));
    text.remove_prefix(bytes);
  }
  return shown;
}

}  // namespace tenure
