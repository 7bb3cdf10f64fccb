// Which scope an object belongs to.
#pragma once

#include "tracker/records.hpp"
#include "tracker/threads.hpp"

namespace tenure::detail {

extern constinit Relaxed<ScopeId> newest_scope;

// Each thread counts apart, as an atomic addition would cost as much as the rest of a creation.
inline void add_members(ThreadState& thread, ScopeId scope, int change) {
  Relaxed<std::uint32_t>& members = thread.scope_members.ensure(scope);
  members = members + static_cast<std::uint32_t>(change);
}

// Makes a new object a member of its scope, and returns which that is.
inline ScopeId join_scope(ThreadState& thread) {
  ScopeId scope = thread.entered;
  if (scope == 0 || records.scopes[scope].ended != 0) scope = newest_scope;
  if (scope != 0) add_members(thread, scope, 1);
  return scope;
}

// Returns for how long the scope has been over.
inline Tick leave(ThreadState& thread, ScopeId scope) {
  const Tick ended = records.scopes[scope].ended;
  add_members(thread, scope, -1);
  return ended == 0 ? 0 : records.clock.between(ended, records.clock.now);
}

}  // namespace tenure::detail
