// Finds again an origin from another run.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "report.hpp"

namespace tenure::report {

inline std::vector<std::uint64_t> lines_of(const Origin& origin) {
  std::vector<std::uint64_t> lines = {origin.site.line};
  for (const Location* frame : origin.stack) {
    lines.push_back(frame->file.empty() ? frame->offset : frame->line);
  }
  return lines;
}

// A fingerprint tells two creations in one function apart by their order, and so can slip when a
// run reaches only one of them. Within a build the lines themselves are used.
class OriginIndex {
 public:
  void add(const Origin& origin, std::size_t number) {
    by_lines_.try_emplace(key_of(origin), number);
    by_fingerprint_.try_emplace(origin.fingerprint, origin.build, number);
  }

  std::optional<std::size_t> find(const Origin& origin) const {
    if (const auto same = by_lines_.find(key_of(origin)); same != by_lines_.end())
      return same->second;
    const auto alike = by_fingerprint_.find(origin.fingerprint);
    if (alike == by_fingerprint_.end() || alike->second.first == origin.build) return std::nullopt;
    return alike->second.second;
  }

 private:
  using Key = std::pair<std::vector<std::uint64_t>, std::string>;

  // Macros and templates put different functions on one line.
  static Key key_of(const Origin& origin) {
    Key key{lines_of(origin),
            origin.build + origin.pool + '\n' + origin.site.file + '\n' + origin.site.function};
    for (const Location* frame : origin.stack)
      key.first.push_back(std::hash<std::string>()(frame->function));
    return key;
  }

  std::map<Key, std::size_t> by_lines_;
  std::map<std::string, std::pair<std::string, std::size_t>> by_fingerprint_;  // with its build
};

}  // namespace tenure::report
