#include "symbols/location.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>
#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace tenure::symbols {
namespace {

constexpr std::string_view kMains[] = {"main", "wmain", "WinMain", "wWinMain"};
// What a program's own binary has ahead of main(), or of a thread's function.
constexpr std::string_view kStarters[] = {"_start",
                                          "mainCRTStartup",
                                          "WinMainCRTStartup",
                                          "__tmainCRTStartup",
                                          "__do_global_ctors",
                                          "pthread_create_wrapper",
                                          "execute_native_thread_routine"};

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view p) { return text.starts_with(p); });
}

bool is_plumbing(const Location& frame) {
  return starts_with_any(frame.name, {"tenure::", "std::", "__gnu_cxx::", "__libc_", "__asan",
                                      "__tsan", "__sanitizer", "__interceptor_"}) ||
         std::ranges::count(kStarters, frame.name) != 0 ||
         // With little debug information, an inlined function's name lacks its namespace.
         absl::StrContains(frame.file, "include/tenure/") ||
         absl::StrContains(frame.file, "/include/c++/") || is_plumbing_module(frame.module);
}

}  // namespace

std::string_view base_name(std::string_view path) {
  return path.substr(path.find_last_of("/\\") + 1);
}

bool is_plumbing_module(std::string_view path) {
  return starts_with_any(base_name(path), {"libtenure-runtime.", "libc.so", "libstdc++", "libc++.",
                                           "ld-linux", "libasan.", "libtsan.", "libwinpthread-"}) ||
         absl::StrContains(absl::AsciiStrToLower(std::string(path)), ":/windows/system32/");
}

std::string Location::place() const {
  return file.empty() ? absl::StrFormat("%s+%#x", std::string(base_name(module)), offset)
                      : absl::StrFormat("%s:%d", file, line);
}

std::string demangle(const char* symbol) {
  const std::unique_ptr<char, void (*)(void*)> text(
      symbol[0] == '_' && symbol[1] == 'Z' ? abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr)
                                           : nullptr,
      std::free);
  const std::string name = text != nullptr ? text.get() : symbol;
  return name.substr(0, name.find(text != nullptr ? " [clone " : "."));
}

std::string plain_name(std::string_view function) {
  const std::string text =
      absl::StrReplaceAll(std::string(function), {{"(anonymous namespace)::", ""},
                                                  {") const &&", ")"},
                                                  {") const &", ")"},
                                                  {") const", ")"},
                                                  {") &&", ")"},
                                                  {") &", ")"}});
  std::string name = "::";
  int brackets = 0;
  int angles = 0;  // not counted inside other brackets, where they may be operators
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const bool outside = brackets == 0 && angles == 0;
    if (outside && name.ends_with("::operator") && absl::StrContains(" ([<>=!+-*/%^&|~,\"", c)) {
      const std::size_t end = std::min(text.find('(', i + 1), text.size());
      name += text.substr(i, std::min(end, text.find(' ', i + 1)) - i);
      i = end - 1;
    } else if (absl::StrContains("({[", c)) {
      ++brackets;
    } else if (absl::StrContains(")}]", c)) {
      brackets = std::max(brackets - 1, 0);
    } else if (brackets == 0 && (c == '<' || c == '>')) {
      angles = std::max(angles + (c == '<' ? 1 : -1), 0);
    } else if (outside && c == ' ') {
      name = "::";  // that was the return type
    } else if (outside) {
      name += c;
    }
  }
  // g++ leaves an empty name for a lambda, and clang one that starts with $ or a quote.
  const std::size_t lambda = std::min({name.find("::::"), name.find("::$_"), name.find("::'")});
  return (lambda == std::string::npos ? name : name.substr(0, lambda) + "::(lambda)").substr(2);
}

void keep_users_frames(std::vector<Location>& stack) {
  const auto main = std::ranges::find_first_of(stack, kMains, {}, &Location::name);
  if (main != stack.end()) stack.erase(main + 1, stack.end());
  std::erase_if(stack, is_plumbing);
}

void collapse_recursion(std::vector<Location>& stack) {
  for (auto frame = stack.begin(); frame != stack.end(); ++frame) {
    // Lambdas of one function share a name without being one function.
    if (frame->name.empty()) continue;
    const auto outermost = std::find_if(stack.rbegin(), stack.rend(), [&](const Location& other) {
      return other.function == frame->function && other.file == frame->file &&
             (!frame->name.ends_with("(lambda)") || other.line == frame->line);
    });
    stack.erase(frame + 1, outermost.base());
  }
}

std::size_t callers_of(const std::vector<Location>& stack, std::string_view file,
                       std::uint32_t line) {
  if (line == 0) return 0;
  const auto in_file = [&](const Location& frame) {
    return base_name(frame.file) == base_name(file);
  };
  // Compilers may give a call that spans lines one line in the site and another in the stack.
  auto site =
      std::ranges::find_if(stack, [&](const auto& f) { return in_file(f) && f.line == line; });
  if (site == stack.end()) site = std::ranges::find_if(stack, in_file);
  return site == stack.end() ? 0 : static_cast<std::size_t>(site - stack.begin()) + 1;
}

}  // namespace tenure::symbols
