#include "tracker/scopes.hpp"

#include <limits>
#include <map>
#include <vector>

#include "tenure/timeline.hpp"

namespace tenure::detail {

constinit Relaxed<ScopeId> newest_scope = 0;

namespace {

constexpr std::uint32_t kRecentScopes = 128;  // kept for reports even if nothing outlived them

using BySequence = std::map<std::uint64_t, ScopeId>;

ScopeId newest(const BySequence& scopes) {
  return scopes.empty() ? ScopeId{0} : scopes.rbegin()->second;
}

struct Scopes {
  BySequence open;
  std::map<const ThreadState*, BySequence> guards;
  std::uint64_t guards_made = 0;
  std::vector<ScopeId> spare;
  std::uint64_t begun = 0;
  std::uint64_t next_search = std::uint64_t{2} * kRecentScopes;
};

bool is_empty(std::uint32_t scope) {
  std::uint32_t members = 0;
  threads.for_each([&](const ThreadState& thread) {
    if (const auto* count = thread.scope_members.find(scope)) members += *count;
  });
  return members == 0;
}

// 0 if every record is in use.
ScopeId spare_scope(Scopes& scopes) {
  const std::uint32_t count = records.scopes.size();
  if (scopes.spare.empty() && scopes.begun >= scopes.next_search) {
    scopes.next_search = scopes.begun + count / 4;
    for (std::uint32_t id = 1; id < count; ++id) {
      const ScopeRecord& scope = records.scopes[id];
      if (scope.ended != 0 && scope.sequence + kRecentScopes < scopes.begun && is_empty(id)) {
        scopes.spare.push_back(static_cast<ScopeId>(id));
      }
    }
  }
  if (scopes.spare.empty()) {
    if (count > std::numeric_limits<ScopeId>::max()) return 0;
    return static_cast<ScopeId>(records.scopes.add([](ScopeRecord&) {}));
  }
  const ScopeId id = scopes.spare.back();
  scopes.spare.pop_back();
  return id;
}

}  // namespace

ScopeId begin_scope(Text name) {
  const TrackerLock lock;
  auto& scopes = immortal<Scopes>();
  const ScopeId id = spare_scope(scopes);
  if (id == 0) return 0;
  ScopeRecord& scope = records.scopes[id];
  scope.name.assign(name);
  scope.began = records.clock.now;
  scope.ended = 0;
  scope.sequence = ++scopes.begun;
  newest_scope = scopes.open[scope.sequence] = id;
  return id;
}

void end_scope(ScopeId scope) noexcept {
  if (scope == 0) return;
  const TrackerLock lock;
  auto& open = immortal<Scopes>().open;
  open.erase(records.scopes[scope].sequence);
  newest_scope = newest(open);
  records.scopes[scope].ended = records.clock.now;
}

Entered enter_scope(ScopeId scope) {
  if (scope == 0) return {};
  ThreadState& thread = this_thread();
  const TrackerLock lock;
  add_members(thread, scope, 1);
  auto& scopes = immortal<Scopes>();
  BySequence& guards = scopes.guards[&thread];
  if (thread.entered == 0) guards.clear();  // any that are left came from a thread that has ended
  thread.entered = guards[++scopes.guards_made] = scope;
  return {&thread, scope, scopes.guards_made};
}

void leave_scope(const Entered& entered) noexcept {
  if (entered.thread == nullptr) return;
  leave(this_thread(), entered.scope);
  const TrackerLock lock;
  BySequence& guards = immortal<Scopes>().guards[entered.thread];
  guards.erase(entered.sequence);
  if (entered.thread->entered != 0) entered.thread->entered = newest(guards);
}

}  // namespace tenure::detail
