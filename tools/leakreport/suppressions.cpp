#include "suppressions.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "words.hpp"

namespace tenure::report {
namespace {

// A pattern matches anywhere, unless ^ or $ anchors it. Only * is special inside it.
std::string glob_of(absl::string_view pattern) {
  const bool from_start = absl::ConsumePrefix(&pattern, "^");
  const std::size_t end = pattern.find('$');
  return (from_start ? "" : "*") + std::string(pattern.substr(0, end)) +
         (end == absl::string_view::npos ? "*" : "");
}

bool matches(const std::string& glob, const Finding& finding) {
  const auto any = [&](const auto&... texts) {
    return ((!texts.empty() && matches_wildcards(glob, texts)) || ...);
  };
  // As the compiler was given it, or as the report shows it.
  const auto in = [&](const std::string& file) { return any(file, short_path(file)); };
  return any(finding.pool, finding.site.function, finding.function, finding.module) ||
         in(finding.site.file) || std::ranges::any_of(finding.stack, [&](const Location* frame) {
           return any(frame->function, frame->name, frame->module) || in(frame->file);
         });
}

}  // namespace

bool matches_wildcards(std::string_view pattern, std::string_view text) {
  for (bool first = true;; first = false) {
    const std::string_view part = pattern.substr(0, pattern.find('*'));
    if (part.size() == pattern.size()) return first ? text == part : text.ends_with(part);
    const std::size_t at = text.find(part);
    if (at == std::string_view::npos || (first && at != 0)) return false;
    text.remove_prefix(at + part.size());
    pattern.remove_prefix(part.size() + 1);
  }
}

std::vector<Suppression> parse_suppressions(std::string_view text, const std::string& file) {
  std::vector<Suppression> suppressions;
  const std::string lines = absl::StrReplaceAll(std::string(text), {{"\r\n", "\n"}, {"\r", "\n"}});
  int number = 0;
  for (absl::string_view line : absl::StrSplit(lines, '\n')) {
    const std::string place = absl::StrFormat("%s:%d", file, ++number);
    if (absl::StrContains(line, '\0')) throw Error(place + ": this is not text in UTF-8");
    line = absl::StripAsciiWhitespace(absl::StripPrefix(line, "\xef\xbb\xbf"));
    if (line.empty() || line.front() == '#') continue;
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(line, absl::MaxSplits(':', 1));
    const std::string pattern(absl::StripAsciiWhitespace(parts.second));
    if (!absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(parts.first), "leak") ||
        pattern.empty()) {
      throw Error(
          absl::StrFormat("%s: expected leak:PATTERN on line %d, not \"%s\"", place, number, line));
    }
    suppressions.push_back({pattern, place});
  }
  return suppressions;
}

void suppress(Report& report, std::vector<Suppression> suppressions) {
  std::vector<std::string> globs;
  globs.reserve(suppressions.size());
  for (const Suppression& line : suppressions) globs.push_back(glob_of(line.pattern));
  std::erase_if(report.findings, [&](const Finding& finding) {
    for (std::size_t i = 0; i < globs.size(); ++i) {
      if (!matches(globs[i], finding)) continue;
      ++suppressions[i].findings;
      suppressions[i].count += finding.count;
      suppressions[i].bytes += finding.bytes;
      return true;
    }
    if (!globs.empty()) need_symbols(finding, "suppressions");
    return false;
  });
  report.suppressions = std::move(suppressions);
}

}  // namespace tenure::report
