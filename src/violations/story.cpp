#include "violations/story.hpp"

#include "symbols/printable.hpp"
#include "symbols/symbolizer.hpp"
#include "tracker/stacks.hpp"

namespace tenure::detail {
namespace {

constexpr std::size_t kCallersShown = 12;

constexpr const char* kCallNames[] = {
#define TENURE_NAME(enumerator, name) name,
    TENURE_CALLS(TENURE_NAME)
#undef TENURE_NAME
};

std::vector<symbols::Location> users_frames(std::span<const capture::Frame> frames) {
  std::vector<symbols::Location> stack;
  for (const capture::Frame frame : frames) {
    const ModuleRecord& module = records.modules[capture::module_of(frame)];
    immortal<symbols::Symbolizer>().append({module.path, module.build_id},
                                           capture::offset_of(frame), stack);
  }
  symbols::keep_users_frames(stack);
  return stack;
}

// Its place and its function, fit to print.
std::pair<std::string, std::string> spell(SiteId site) {
  const SiteRecord& record = records.sites[site];
  if (record.frame == 0 && site != 0) {
    return {absl::StrFormat("%s:%d", printable(record.file), record.line),
            printable(record.function)};
  }
  const auto stack = users_frames({&record.frame, site != 0 ? 1U : 0U});
  if (stack.empty()) return {"an unknown line", ""};
  return {printable(stack[0].place()), printable(stack[0].name)};
}

}  // namespace

std::string name_of(Call call) { return kCallNames[static_cast<int>(call)]; }

std::string place_of(SiteId site) { return spell(site).first; }

std::string label_of(const PoolRecord& pool, Slot slot) {
  const bool noted = pool.object(slot).has(capture::kNoted);
  const std::string label = noted ? printable(pool.slots->notes[slot].label.view()) : "";
  return label.empty() ? "" : " \"" + label + "\"";
}

std::string name_of(const PoolRecord& pool, Slot slot) {
  return absl::StrFormat("object %d%s", slot, label_of(pool, slot));
}

void Story::print_about(const void* address, const char* pool) const {
  absl::FPrintF(stderr, "tenure: address %p is in pool \"%s\"\n%s", address, printable(pool),
                text_);
}

void Story::place(const std::string& label, SiteId site, const std::string& remark) {
  const auto [where, function] = spell(site);
  say("%-22s %s  %s%s", label, where, function, remark);
}

void Story::callers(SiteId site, std::span<const capture::Frame> frames) {
  const std::vector<symbols::Location> stack = users_frames(frames);
  const SiteRecord& record = records.sites[site];
  const std::size_t first = symbols::callers_of(stack, record.file, record.line);
  for (std::size_t i = first; i < std::min(stack.size(), first + kCallersShown); ++i) {
    say("%-22s %s  %s", "    from", printable(stack[i].place()), printable(stack[i].function));
  }
}

void Story::call(Call call, const Site& site) {
  const SiteId id = intern_site(site);
  id != 0 ? place(name_of(call) + " called at", id) : say("%s called", name_of(call));
  callers(id, frames_from(this_thread(), frame_));
}

void Story::creation(const std::string& label, StackId stack) {
  const StackRecord& record = records.stacks[stack];
  record.site != 0 ? place(label, record.site) : say("%s", label);
  callers(record.site, {record.frames, record.depth});
}

void Story::death(const ObjectRecord& object, const std::string& label) {
  creation("created at", object.history.get().dead_stack);
  object.death_site != 0 ? place(label, object.death_site) : say("destroyed with its pool");
}

}  // namespace tenure::detail
