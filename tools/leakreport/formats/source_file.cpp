#include "formats/source_file.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "platform/os.hpp"
#include "symbols/printable.hpp"

namespace tenure::report {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t kLargestFile = 16 << 20;  // amalgamations reach half of this
constexpr std::size_t kLongestLine = 240;
constexpr std::string_view kExtensions[] = {
    ".c",   ".cc",  ".cpp", ".cxx", ".c++", ".cppm", ".ixx", ".h",  ".hh", ".hpp", ".hxx",
    ".h++", ".inl", ".inc", ".ipp", ".tpp", ".tcc",  ".m",   ".mm", ".cu", ".cuh"};

bool is_source(const fs::path& path) {
  return std::ranges::count(kExtensions, absl::AsciiStrToLower(path.extension().string())) != 0;
}

}  // namespace

SourceFile::SourceFile(std::string_view path) {
  std::error_code error;
  const fs::path target = fs::canonical(os::as_path(path), error);
  if (!is_source(target) || !fs::is_regular_file(target, error)) return;
  const std::uintmax_t bytes = fs::file_size(target, error);
  if (bytes > kLargestFile) return;
  std::string text(bytes, '\0');
  if (!std::ifstream(target, std::ios::binary).read(text.data(), std::ssize(text))) return;
  lines_ = absl::StrSplit(absl::StripSuffix(absl::StripPrefix(text, "\xef\xbb\xbf"), "\n"), '\n');
}

SourceFile::Lines SourceFile::around(std::uint32_t line, std::uint32_t reach) const {
  Lines shown;
  if (line == 0 || line > lines_.size()) return shown;
  for (std::uint32_t at = line - std::min(line - 1, reach);
       at <= line + reach && at <= lines_.size(); ++at) {
    const absl::string_view text = absl::StripTrailingAsciiWhitespace(lines_[at - 1]);
    shown.emplace_back(
        at, printable(absl::StrReplaceAll(text.substr(0, kLongestLine), {{"\t", "    "}})) +
                (text.size() > kLongestLine ? "…" : ""));
  }
  return shown;
}

}  // namespace tenure::report
