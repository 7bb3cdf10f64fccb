// Lines of source code, to show beside a site.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tenure::report {

// The path comes from a capture, which may be anyone's, and the lines go into a report that will be
// passed on. So a file has no lines unless it is a regular one of modest size, named like C or C++.
class SourceFile {
 public:
  using Lines = std::vector<std::pair<std::uint32_t, std::string>>;

  explicit SourceFile(std::string_view path);

  // Numbered, and safe to print. None, if the file has no such line.
  Lines around(std::uint32_t line, std::uint32_t reach) const;

 private:
  std::vector<std::string> lines_;
};

}  // namespace tenure::report
