// Windows' binaries, read by objdump and addr2line. MinGW writes DWARF, which Windows' own library
// for symbols does not know, and it comes with those two. They read such files on Linux too.
#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <filesystem>
#include <optional>

#include "platform/os.hpp"
#include "symbols/binary.hpp"

namespace tenure::symbols {
namespace {

class Tool {
 public:
  explicit Tool(const std::vector<std::string>& command) : process_(command) {}

  void ask(std::string_view text) { process_.write(text); }

  // Nothing at the end of its output.
  std::optional<std::string> next_line() {
    std::size_t end = 0;
    while ((end = unread_.find('\n')) == std::string::npos) {
      const std::string more = process_.read();
      if (more.empty()) return std::nullopt;
      unread_ += more;
    }
    std::string line(absl::StripSuffix({unread_.data(), end}, "\r"));
    unread_.erase(0, end + 1);
    return line;
  }

 private:
  os::Subprocess process_;
  std::string unread_;
};

// From addr2line's two lines. The second is "file:line", perhaps with a remark in brackets.
Location location_of(const std::string& function, const std::string& place) {
  Location frame;
  if (function != "??") frame.function = demangle(function.c_str());
  const std::size_t colon = std::min(place.rfind(':'), place.size() - 1);
  const std::string line = place.substr(colon + 1, place.find(' ', colon) - colon - 1);
  if (absl::SimpleAtoi(line, &frame.line) && frame.line != 0) {
    frame.file = absl::StrReplaceAll(place.substr(0, colon), {{"\\", "/"}});
  }
  return frame;
}

class PeBinary final : public Binary {
 public:
  // The tools would take a relative name that starts with - or @ for an option.
  explicit PeBinary(const std::string& file)
      : file_(std::filesystem::absolute(os::as_path(file)).string()) {
    Tool headers({"objdump", "--private-headers", "--section-headers", file_});
    while (const auto line = headers.next_line()) {
      const std::vector<absl::string_view> words =
          absl::StrSplit(*line, absl::ByAnyChar(" \t"), absl::SkipEmpty());
      if (words.size() < 2) continue;
      if (words[0] == "ImageBase") is_open_ = absl::SimpleHexAtoi(words[1], &base_);
      if (words[1] == "RSDS" && words.size() > 3) build_id_ = std::string(words[3]);
      if (words[1] == ".debug_line") has_lines_ = true;
    }
  }

  bool is_open() const { return is_open_; }
  std::string build_id() const override { return build_id_; }
  bool load_lines() override { return has_lines_; }

  // Each answer opens with its address, so that of a second question marks the end of the first.
  std::vector<Location> frames_at(std::uint64_t offset) override {
    if (!lines_) lines_.emplace(std::vector<std::string>{"addr2line", "-afi", "-e", file_});
    lines_->ask(absl::StrFormat("%x\n0\n", base_ + offset));
    const auto next = [&] { return lines_->next_line().value_or("0x"); };
    std::vector<Location> frames;
    next();
    for (std::string function; !(function = next()).starts_with("0x");) {
      frames.push_back(location_of(function, next()));
    }
    next();
    next();
    if (frames.empty()) frames.emplace_back();
    return frames;
  }

 private:
  std::string file_;
  std::string build_id_;
  std::uint64_t base_ = 0;  // the address that the file asks to be loaded at
  bool is_open_ = false;
  bool has_lines_ = false;
  std::optional<Tool> lines_;
};

}  // namespace

Opened open_pe(const std::string& file) {
  auto binary = std::make_unique<PeBinary>(file);
  if (binary->is_open()) return {std::move(binary), ""};
  return {nullptr, "is a Windows binary, which needs MinGW's objdump and addr2line on the PATH"};
}

}  // namespace tenure::symbols
