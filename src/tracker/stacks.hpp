// Turns sites and call stacks into records. A thread that meets one again needs no lock.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "platform/sanitizers.hpp"
#include "tracker/records.hpp"
#include "tracker/threads.hpp"

namespace tenure::detail {

// Part of every key. It changes when an address may have come to mean other code.
extern constinit Relaxed<std::uint64_t> code_epoch;

// Looks for libraries that were loaded or unloaded. Needs the tracker's lock.
void refresh_modules();

// Calls `visit` with up to `limit` return addresses, from the frame at `frame` outwards, and
// returns how many. Code without frame pointers leaves anything at all in the chain, and a fiber's
// stack is none that we know, so no word is read that might not be there.
template <class Visit>
TENURE_UNSANITIZED inline std::size_t walk_stack(const ThreadState& thread, const void* frame,
                                                 std::size_t limit, Visit visit) {
  constexpr std::uintptr_t page = 4096;
  constexpr std::uintptr_t frame_bytes = 2 * sizeof(void*);
  auto at = reinterpret_cast<std::uintptr_t>(frame);
  const bool on_fiber = !thread.stack.contains(at);
  std::uintptr_t last = (on_fiber ? (at | (page - 1)) + 1 : thread.stack.end) - frame_bytes;
  std::size_t depth = 0;
  while (true) {
    const auto* words = reinterpret_cast<const std::uintptr_t*>(at);
    const std::uintptr_t next = words[0];
    visit(words[1]);
    if (++depth == limit || next <= at || next % frame_bytes != 0) return depth;
    if (next > last) [[unlikely]] {
      if (!on_fiber || next - at > (1 << 20) || !os::readable(next)) return depth;
      last = (next | (page - 1)) + 1 - frame_bytes;
    }
    at = next;
  }
}

// The stack from `frame` outwards, with recursion collapsed. Needs the tracker's lock.
std::vector<capture::Frame> frames_from(const ThreadState& thread, const void* frame);

// Needs the tracker's lock.
SiteId intern_site(const Site& site);

TENURE_COLD SiteId learn_site(ThreadState& thread, std::uint64_t key, const Site& site);
TENURE_COLD StackRecord& learn_stack(ThreadState& thread, std::uint64_t key, Ledger& ledger,
                                     const Site& site, const void* frame);

constexpr std::size_t kFramesHashed = 96;

inline std::uint64_t fold(std::uint64_t hash, std::uint64_t word) {
  return std::rotl(hash * 0x9e3779b97f4a7c15, 29) + word;
}

inline std::uint64_t hash_of(const Site& site) {
  const std::uint64_t hash = fold(code_epoch, reinterpret_cast<std::uintptr_t>(site.file()));
  return fold(fold(hash, reinterpret_cast<std::uintptr_t>(site.function())), site.line());
}

inline SiteId site_id(ThreadState& thread, const Site& site) {
  const std::uint64_t key = scramble(hash_of(site));
  const auto known = thread.known_sites.find(key);
  return known != thread.known_sites.end() ? known->second : learn_site(thread, key, site);
}

// A stack is known by a 64-bit hash alone.
inline StackRecord& stack_record(ThreadState& thread, Ledger& ledger, const Site& site,
                                 const void* frame) {
  std::uint64_t hash = fold(hash_of(site), ledger.id);
  walk_stack(thread, frame, kFramesHashed, [&](std::uintptr_t pc) { hash = fold(hash, pc); });
  const std::uint64_t key = scramble(hash);
  const auto known = thread.known_stacks.find(key);
  return known != thread.known_stacks.end() ? *known->second
                                            : learn_stack(thread, key, ledger, site, frame);
}

}  // namespace tenure::detail
