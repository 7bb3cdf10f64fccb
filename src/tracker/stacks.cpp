#include "tracker/stacks.hpp"

#include <absl/container/node_hash_map.h>
#include <absl/strings/escaping.h>

#include <algorithm>
#include <limits>
#include <tuple>

#include "tracker/recorder.hpp"

namespace tenure::detail {

constinit Relaxed<std::uint64_t> code_epoch = 1;

namespace {

constexpr std::size_t kMostStacks = 1 << 17;  // from there on, stacks are told apart by site alone
constexpr std::size_t kMostStackIds = 1 << 18;

struct LoadedCode {
  os::Range range;
  std::uintptr_t bias;
  std::uint32_t module;
};

struct Index {
  os::ModuleCounts module_counts;
  std::vector<LoadedCode> loaded;
  absl::flat_hash_map<std::pair<const char*, const char*>, std::uint32_t> modules;
  absl::flat_hash_map<std::tuple<const char*, const char*, unsigned, capture::Frame>, SiteId> sites;
  absl::node_hash_map<std::tuple<std::uint32_t, SiteId, std::vector<capture::Frame>>, StackId>
      stacks;
  absl::node_hash_map<std::pair<SiteId, std::vector<capture::Frame>>, PathId> paths;
};

StackRecord& intern_stack(Ledger& ledger, SiteId site, std::vector<capture::Frame> frames) {
  auto& stacks = immortal<Index>().stacks;
  std::tuple key{ledger.id, site, std::move(frames)};
  if (stacks.size() >= kMostStacks && !stacks.contains(key)) std::get<2>(key).clear();
  if (stacks.size() >= kMostStackIds && !stacks.contains(key)) std::get<1>(key) = 0;
  const auto [entry, is_new] = stacks.try_emplace(std::move(key), records.stacks.size());
  if (is_new) {
    records.stacks.add([&, &entry = entry](StackRecord& stack) {
      stack.ledger = &ledger;
      stack.site = std::get<1>(entry->first);
      stack.frames = std::get<2>(entry->first).data();
      stack.depth = static_cast<std::uint16_t>(std::get<2>(entry->first).size());
      stack.id = entry->second;
    });
  }
  return records.stacks[entry->second];
}

// 0 if the address is in no code.
capture::Frame frame_of(std::uintptr_t return_address) {
  for (const LoadedCode& code : immortal<Index>().loaded) {
    if (!code.range.contains(return_address - 1)) continue;
    return capture::make_frame(code.module, return_address - code.bias);
  }
  return 0;
}

SiteRecord record_of(const Site& site) {
  if (!is_address(site)) return {intern(site.file()), intern(site.function()), site.line(), 0};
  refresh_modules();
  return {intern(""), intern(""), 0, frame_of(reinterpret_cast<std::uintptr_t>(site.function()))};
}

}  // namespace

void refresh_modules() {
  auto& index = immortal<Index>();
  const os::ModuleCounts counts = os::module_counts();
  if (counts == index.module_counts) return;
  if (counts.unloads != index.module_counts.unloads) code_epoch = code_epoch + 1;
  index.module_counts = counts;
  index.loaded.clear();
  for (const os::Module& module : os::loaded_modules()) {
    const std::pair key{intern(module.path), intern(absl::BytesToHexString(module.build_id))};
    if (!index.modules.contains(key)) {
      if (records.modules.size() > std::numeric_limits<std::uint16_t>::max()) continue;
      index.modules[key] = records.modules.add([&](ModuleRecord& record) {
        record = {key.first, key.second};
      });
    }
    records.modules[index.modules[key]].bias = module.bias;
    index.loaded.push_back({module.code, module.bias, index.modules[key]});
  }
}

// Drops each stretch that returns to an address already seen, and stops at the first that is no
// code.
std::vector<capture::Frame> frames_from(const ThreadState& thread, const void* frame) {
  std::vector<std::uintptr_t> addresses;
  thread.stack.walk(frame, [&](std::uintptr_t address) {
    addresses.erase(std::ranges::find(addresses, address), addresses.end());
    if (addresses.size() < capture::kMostFrames) addresses.push_back(address);
  });

  refresh_modules();
  std::vector<capture::Frame> frames;
  for (const std::uintptr_t address : addresses) {
    const capture::Frame next = frame_of(address);
    if (next == 0) break;
    frames.push_back(next);
  }
  return frames;
}

SiteId intern_site(const Site& site) {
  auto& sites = immortal<Index>().sites;
  const SiteRecord record = record_of(site);
  const std::tuple key{record.file, record.function, record.line, record.frame};
  if (const auto known = sites.find(key); known != sites.end()) return known->second;
  if (records.sites.size() > std::numeric_limits<SiteId>::max()) return 0;
  return sites[key] = static_cast<SiteId>(records.sites.add([&](SiteRecord& s) { s = record; }));
}

SiteId learn_site(const Site* site) {
  const TrackerLock lock;
  return intern_site(*site);
}

StackRecord* learn_stack(Ledger* ledger, const Site* site, const void* frame) {
  const TrackerLock lock;
  recorder::on_new_stack();
  return &intern_stack(*ledger, intern_site(*site), frames_from(this_thread(), frame));
}

PathId learn_path(const Site* site, const void* frame) {
  const TrackerLock lock;
  auto& paths = immortal<Index>().paths;
  std::pair key{intern_site(*site), frames_from(this_thread(), frame)};
  if (paths.size() >= kMostStacks && !paths.contains(key)) key.second.clear();
  const auto [entry, is_new] = paths.try_emplace(std::move(key), records.paths.size());
  if (is_new) {
    const auto& [id, frames] = entry->first;
    const PathRecord path{frames.data(), static_cast<std::uint16_t>(frames.size()), id};
    records.paths.add([&](PathRecord& record) { record = path; });
  }
  return entry->second;
}

}  // namespace tenure::detail
