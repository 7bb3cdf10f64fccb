#include "resolver.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>
#include <zlib.h>

#include <filesystem>

#include "origin_index.hpp"
#include "platform/os.hpp"

namespace tenure::report {
namespace {

namespace fs = std::filesystem;

// Compilers inline differently, and so reach different depths before a stack is cut.
constexpr std::size_t kFramesInFingerprint = 12;

// All that a rebuild, another compiler, a move or a shift of lines leaves alone.
std::string lasting_part(const Origin& origin) {
  const std::string& function = origin.site.function;
  std::string text =
      absl::StrCat(origin.pool, "\n", std::string(symbols::base_name(origin.site.file)), "\n",
                   function.substr(0, function.find_first_of("<(")));
  std::size_t frames = 0;
  for (const Location* frame : origin.stack) {
    if (frame->file.empty() || frame->file.starts_with("/usr/include/")) continue;
    if (++frames <= kFramesInFingerprint) absl::StrAppend(&text, "\n", frame->name);
  }
  return text;
}

std::string digest(std::string text) {
  const auto crc = [&] {
    return crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size());
  };
  const uLong forwards = crc();
  std::ranges::reverse(text);
  return absl::StrFormat("%08x%08x", forwards, crc());
}

// Origins that differ only in their lines are told apart by the order of those.
void add_fingerprints(std::vector<Origin>& origins) {
  std::map<std::string, std::multimap<std::vector<std::uint64_t>, Origin*>> alike;
  for (Origin& origin : origins) alike[lasting_part(origin)].emplace(lines_of(origin), &origin);
  for (const auto& [text, by_lines] : alike) {
    int ordinal = 0;
    for (const auto& [lines, origin] : by_lines) {
      origin->fingerprint = digest(absl::StrCat(text, "\n", ordinal++));
    }
  }
}

}  // namespace

const symbols::ModuleId& Resolver::find_binary(const capture::Module& module) {
  const symbols::ModuleId recorded{module.path, module.build_id};
  const auto [entry, is_new] = binaries_.try_emplace(recorded, recorded);
  for (const std::string& name : is_new ? paths_.binaries : std::vector<std::string>()) {
    fs::path path = os::as_path(name);
    if (fs::is_directory(path)) path /= os::as_path(symbols::base_name(module.path));
    const symbols::ModuleId moved{path.generic_string(), module.build_id};
    if (symbolizer_.problem(moved).empty()) entry->second = moved;
  }
  return entry->second;
}

// The longest end of the path that names a file in one of the directories.
const std::string& Resolver::find_source(const std::string& recorded) {
  const auto [entry, is_new] = sources_.try_emplace(recorded);
  if (!is_new) return entry->second;
  // Elsewhere a backslash may be part of a name.
  const bool from_windows = fs::path::preferred_separator == '\\' || recorded.find(':') == 1;
  const std::string file = from_windows ? absl::StrReplaceAll(recorded, {{"\\", "/"}}) : recorded;
  entry->second = fs::path(os::as_path(file)).lexically_normal().generic_string();
  for (std::size_t at = 0; at < file.size(); at = std::min(file.find('/', at), file.size()) + 1) {
    for (const std::string& root : paths_.sources) {
      std::error_code error;
      const fs::path moved =
          fs::absolute(os::as_path(root + "/" + file.substr(at)), error).lexically_normal();
      if (file[at] != '/' && fs::is_regular_file(moved, error)) {
        return entry->second = moved.generic_string();
      }
    }
  }
  return entry->second;
}

Site Resolver::relocated(Site site) {
  site.file = find_source(site.file);
  return site;
}

const Location* Resolver::intern(Location frame) {
  frame.file = find_source(frame.file);
  std::tuple key{frame.file.empty() ? frame.offset : frame.line, frame.function, frame.file,
                 frame.module};
  return &frames_.try_emplace(std::move(key), std::move(frame)).first->second;
}

Origin Resolver::origin_of(const capture::Capture& capture, const capture::Path& stack) {
  Origin origin;
  origin.site = relocated(capture.sites[stack.site]);

  std::vector<Location> frames;
  std::map<std::string, const symbols::ModuleId*> binaries;
  for (const capture::Frame frame : stack.frames) {
    const symbols::ModuleId& binary = find_binary(capture.modules[capture::module_of(frame)]);
    symbolizer_.append(binary, capture::offset_of(frame), frames);
    binaries[binary.path] = &binary;
  }
  for (const auto& [path, binary] : binaries) origin.build += binary->build_id;
  origin.build = digest(origin.build);
  symbols::keep_users_frames(frames);
  // A library that calls back into the program may well have no lines, but should be there.
  for (const Location& frame : frames) {
    const bool system = frame.module.starts_with("/usr/lib") || frame.module.starts_with("/lib");
    if (!frame.file.empty() || (&frame != frames.data() && (system || !frame.name.empty())))
      continue;
    const std::string problem = symbolizer_.problem(*binaries.at(frame.module));
    if (!problem.empty() && origin.missing_symbols.empty())
      origin.missing_symbols = frame.module + " " + problem;
  }

  std::size_t first = symbols::callers_of(frames, origin.site.file, origin.site.line);
  if (origin.site.line == 0 && !frames.empty() && frames.front().line != 0) {
    origin.site = relocated({frames.front().file, frames.front().function, frames.front().line});
    first = 1;
  }
  // The site's own frame takes part, so that a function that creates as it recurses is one origin.
  frames.erase(frames.begin(),
               frames.begin() + static_cast<std::ptrdiff_t>(first - (first != 0 ? 1 : 0)));
  if (first != 0) origin.function = frames.front().function;
  if (!frames.empty()) origin.module = frames.front().module;
  symbols::collapse_recursion(frames);
  for (std::size_t i = first != 0 ? 1 : 0; i < frames.size(); ++i) {
    origin.stack.push_back(intern(std::move(frames[i])));
  }
  return origin;
}

Origins Resolver::resolve(const capture::Capture& capture) {
  Origins origins;
  origins.of_stack.resize(capture.stacks.size());
  std::map<std::tuple<std::vector<const Location*>, std::uint32_t, std::string, std::string>,
           std::size_t>
      seen;
  for (std::size_t i = 1; i < capture.stacks.size(); ++i) {
    Origin origin = origin_of(capture, capture.stacks[i]);
    origin.pool = capture.pools[capture.stacks[i].pool].name;
    const auto [entry, is_new] = seen.try_emplace(
        {origin.stack, origin.site.line, origin.site.file, origin.pool}, origins.distinct.size());
    origins.of_stack[i] = static_cast<std::uint32_t>(entry->second);
    if (is_new) origins.distinct.push_back(std::move(origin));
  }
  add_fingerprints(origins.distinct);
  return origins;
}

}  // namespace tenure::report
