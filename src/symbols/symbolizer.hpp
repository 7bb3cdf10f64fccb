// Return addresses to functions, files and lines.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "symbols/binary.hpp"

namespace tenure::symbols {

struct ModuleId {
  std::string path;
  std::string build_id;  // in hexadecimal

  bool operator<(const ModuleId& other) const {
    return std::tie(path, build_id) < std::tie(other.path, other.build_id);
  }
};

// Opens each binary once, and only if its build id is the one that was recorded.
class Symbolizer {
 public:
  // Adds the frames of one return address: the functions inlined there, innermost first. A
  // plumbing module adds none.
  void append(const ModuleId& module, std::uint64_t offset, std::vector<Location>& stack);

  // Why a module has no files and lines, or empty if it has.
  std::string problem(const ModuleId& module);

 private:
  struct Module {
    Opened file;
    std::map<std::uint64_t, std::vector<Location>> frames;
  };

  Module& find(const ModuleId& id);

  std::map<ModuleId, Module> modules_;
};

}  // namespace tenure::symbols
