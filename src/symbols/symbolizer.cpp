#include "symbols/symbolizer.hpp"

#include <filesystem>
#include <fstream>

#include "platform/os.hpp"

namespace tenure::symbols {
namespace {

Opened open_any(const std::string& file) {
  const std::filesystem::path path = os::as_path(file);
  std::string magic(4, '\0');
  if (std::error_code error; std::filesystem::is_regular_file(path, error)) {
    std::ifstream(path, std::ios::binary).read(magic.data(), std::ssize(magic));
  }
  if (magic == "\177ELF") return open_elf(file);
  return magic.starts_with("MZ") ? open_pe(file) : Opened{nullptr, kUnreadable};
}

Opened open_build(const std::string& file, const std::string& build_id) {
  Opened opened = open_any(file);
  if (opened.binary == nullptr) return opened;
  if (build_id.empty()) return {nullptr, "was linked without --build-id"};
  if (build_id != opened.binary->build_id()) return {nullptr, "has been rebuilt since"};
  if (!opened.binary->load_lines()) {
    opened.problem = "has no debug information (build with -g, and do not strip it)";
  }
  return opened;
}

}  // namespace

Symbolizer::Module& Symbolizer::find(const ModuleId& id) {
  const auto [entry, is_new] = modules_.try_emplace(id);
  Opened& file = entry->second.file;
  if (is_new) file = open_build(id.path + ".debug", id.build_id);
  if (is_new && !file.problem.empty()) file = open_build(id.path, id.build_id);
  return entry->second;
}

void Symbolizer::append(const ModuleId& module, std::uint64_t offset,
                        std::vector<Location>& stack) {
  if (is_plumbing_module(module.path)) return;  // libc's symbols take longer than all the rest
  auto& [file, known] = find(module);
  std::vector<Location>& frames = known[offset];
  if (frames.empty()) {
    // A return address may already be on the next line.
    frames = file.binary != nullptr ? file.binary->frames_at(offset - 1) : std::vector<Location>(1);
    for (Location& frame : frames) {
      frame.name = plain_name(frame.function);
      frame.module = module.path;
      frame.offset = offset;
    }
  }
  stack.insert(stack.end(), frames.begin(), frames.end());
}

std::string Symbolizer::problem(const ModuleId& module) { return find(module).file.problem; }

}  // namespace tenure::symbols
