// What happens to a violation: it is counted, printed or handed to the handler, and saved.
#pragma once

#include <absl/functional/function_ref.h>

#include <string>

#include "tenure/site.hpp"
#include "tenure/violation.hpp"
#include "tracker/records.hpp"

namespace tenure::detail {

struct Fault {
  ViolationKind kind;
  const char* pool;
  Site site;
  SiteId cause = 0;  // the other site that makes it this fault, such as the lease's
  bool can_go_on = true;
};

// `tell` gives the lines between the heading and the advice. It runs under the tracker's lock, and
// only if they are needed. The caller must not hold the lock, as the handler may do anything.
void raise(const Fault& fault, absl::FunctionRef<std::string()> tell);

// Saves the capture and aborts.
[[noreturn]] void halt();

}  // namespace tenure::detail
