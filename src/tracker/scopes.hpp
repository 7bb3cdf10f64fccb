// Which scope an object belongs to.
#pragma once

#include "tracker/records.hpp"
#include "tracker/threads.hpp"

namespace tenure::detail {

extern constinit Relaxed<ScopeId> newest_scope;

// Makes a new object a member of its scope, and returns which that is.
inline ScopeId join_scope(const ThreadState& thread) {
  ScopeId scope = thread.entered;
  if (scope == 0 || records.scopes[scope].ended != 0) scope = newest_scope;
  if (scope != 0) records.scopes[scope].members.fetch_add(1, std::memory_order_relaxed);
  return scope;
}

// Returns for how long the scope has been over.
inline Tick leave(ScopeId scope) {
  ScopeRecord& record = records.scopes[scope];
  const Tick ended = record.ended;
  record.members.fetch_sub(1, std::memory_order_relaxed);
  return ended == 0 ? 0 : records.clock.between(ended, records.clock.now);
}

}  // namespace tenure::detail
