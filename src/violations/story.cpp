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

}  // namespace

std::string name_of(Call call) { return kCallNames[static_cast<int>(call)]; }

std::string place_of(SiteId site) {
  const SiteRecord& record = records.sites[site];
  return site == 0 ? "an unknown line"
                   : absl::StrFormat("%s:%d", printable(record.file), record.line);
}

std::string name_of(const PoolRecord& pool, Slot slot) {
  const bool noted = (pool.object(slot).head.get().flags & capture::kNoted) != 0;
  const std::string label = noted ? printable(pool.slots->notes[slot].label.view()) : "";
  return absl::StrFormat("object %d%s", slot, label.empty() ? "" : " \"" + label + "\"");
}

void Story::place(const std::string& label, SiteId site, const std::string& remark) {
  say("%-22s %s  %s%s", label, place_of(site), printable(records.sites[site].function), remark);
}

void Story::callers(SiteId site, std::span<const capture::Frame> frames) {
  std::vector<symbols::Location> stack;
  for (const capture::Frame frame : frames) {
    const ModuleRecord& module = records.modules[capture::module_of(frame)];
    immortal<symbols::Symbolizer>().append({module.path, module.build_id},
                                           capture::offset_of(frame), stack);
  }
  const SiteRecord& record = records.sites[site];
  symbols::keep_users_frames(stack);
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
