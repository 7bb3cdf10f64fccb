// A frame of a call stack in the source's terms, and what reports do with stacks of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tenure::symbols {

struct Location {
  std::string function;  // as the compiler spells it: "Hud::draw_score(int)"
  std::string name;      // alike for all compilers: "Hud::draw_score". Empty without symbols.
  std::string file;      // empty without debug information
  std::uint32_t line = 0;
  std::string module;
  std::uint64_t offset = 0;  // in the module

  // "file:line", or else "module+0xoffset".
  std::string place() const;
};

// The last part of a path from any platform.
std::string_view base_name(std::string_view path);

// Whether a module is tenure's, the system's or the compiler's, and so has no frame worth showing.
bool is_plumbing_module(std::string_view path);

// A symbol as the source has it, without what the optimiser added to the names of its copies.
std::string demangle(const char* symbol);

// A demangled function without its return type, parameters and template arguments. A lambda is
// named by the function around it.
std::string plain_name(std::string_view function);

// Drops the frames of tenure, of the standard library and of what runs before main().
void keep_users_frames(std::vector<Location>& stack);

// Drops the frames between two of one function, so that any depth of recursion looks the same.
void collapse_recursion(std::vector<Location>& stack);

// The index of the first frame that is a caller of the given site.
std::size_t callers_of(const std::vector<Location>& stack, std::string_view file,
                       std::uint32_t line);

}  // namespace tenure::symbols
