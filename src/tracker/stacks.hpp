// Turns sites and call stacks into records. A thread that meets one again needs no lock.
#pragma once

#include <cstdint>
#include <vector>

#include "tracker/records.hpp"
#include "tracker/threads.hpp"

namespace tenure::detail {

// Part of every key. It changes when an address may have come to mean other code.
extern constinit Relaxed<std::uint64_t> code_epoch;

// Looks for libraries that were loaded or unloaded. Needs the tracker's lock.
void refresh_modules();

// The stack from `frame` outwards, with recursion collapsed. Needs the tracker's lock.
std::vector<capture::Frame> frames_from(const ThreadState& thread, const void* frame);

// An operator cannot know its caller's line, so a return address stands in for it.
inline constexpr char kAddressFollows[] = "(an address)";
inline Site site_at(const void* caller) {
  return Site::current(kAddressFollows, 0, static_cast<const char*>(caller));
}
inline bool is_address(const Site& site) { return site.file() == kAddressFollows; }

// Needs the tracker's lock.
SiteId intern_site(const Site& site);

TENURE_COLD SiteId learn_site(const Site* site);
TENURE_COLD StackRecord* learn_stack(Ledger* ledger, const Site* site, const void* frame);
TENURE_COLD PathId learn_path(const Site* site, const void* frame);

inline std::uint64_t fold(std::uint64_t hash, std::uint64_t word) {
  return hash * 0x9e3779b97f4a7c15 + word;
}

inline std::uint64_t hash_of(const Site& site) {
  const std::uint64_t hash = fold(code_epoch, reinterpret_cast<std::uintptr_t>(site.file()));
  return fold(fold(hash, reinterpret_cast<std::uintptr_t>(site.function())), site.line());
}

TENURE_INLINE SiteId site_id(ThreadState& thread, const Site& site) {
  return thread.known_sites.get<learn_site>(hash_of(site), &site);
}

// A stack is known by a 64-bit hash alone. `frame` is that of the calling function, which so must
// not end in this call.
TENURE_INLINE StackRecord& stack_record(ThreadState& thread, Ledger& ledger, const Site& site,
                                        const void* frame) {
  const std::uint64_t hash = thread.stack.hash(frame, fold(hash_of(site), ledger.id));
  return *thread.known_stacks.get<learn_stack>(hash, &ledger, &site, frame);
}

}  // namespace tenure::detail
