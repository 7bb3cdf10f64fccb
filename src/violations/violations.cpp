#include "violations/violations.hpp"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_cat.h>

#include <cstdio>
#include <cstdlib>
#include <tuple>

#include "symbols/printable.hpp"
#include "tracker/options.hpp"
#include "tracker/recorder.hpp"
#include "tracker/stacks.hpp"

namespace tenure {
namespace {

ViolationHandler current_handler;

}  // namespace

ViolationHandler set_violation_handler(ViolationHandler handler) {
  const detail::TrackerLock lock;
  return std::exchange(current_handler, handler);
}

namespace detail {
namespace {

constexpr std::size_t kMostFaults = 1024;  // from there on they are told apart by kind alone

constexpr const char* kAdvice[] = {
#define TENURE_ADVICE(enumerator, name, advice) advice,
    TENURE_VIOLATIONS(TENURE_ADVICE)
#undef TENURE_ADVICE
};

struct Faults
    : absl::flat_hash_map<std::tuple<ViolationKind, const char*, SiteId, SiteId>, std::uint32_t> {};

}  // namespace

void raise(const Fault& fault, absl::FunctionRef<std::string()> tell) {
  const bool halts = options().halt_on_error || !fault.can_go_on;
  ViolationHandler handler;
  std::string message;
  bool is_new = false;
  {
    const TrackerLock lock;
    auto& faults = immortal<Faults>();
    Faults::key_type key{fault.kind, fault.pool, intern_site(fault.site), fault.cause};
    if (faults.size() >= kMostFaults && !faults.contains(key)) {
      key = {fault.kind, "(further pools)", 0, 0};
    }
    handler = current_handler;
    is_new = !faults.contains(key);
    if (is_new || halts || handler.function != nullptr) {
      message = absl::StrCat("tenure: ERROR: ", to_string(fault.kind), " in pool \"",
                             printable(fault.pool), "\"\n", tell(), "  ",
                             kAdvice[static_cast<int>(fault.kind)], "\n");
    }
    if (is_new) {
      faults[key] = records.violations.add([&](ViolationRecord& record) {
        record = {fault.kind, std::get<2>(key), std::get<1>(key), intern(message), 0};
      });
    }
    Relaxed<std::uint64_t>& count = records.violations[faults[key]].count;
    count = count + 1;
    if (handler.function == nullptr) std::fputs(message.c_str(), stderr);
  }
  if (is_new && (!halts || handler.function != nullptr)) recorder::save_now();
  if (handler.function != nullptr) {
    handler.function({fault.kind, message.c_str(), fault.pool}, handler.user);
  }
  if (halts) halt();
}

void halt() {
  recorder::save_last(capture::Ending::violation);
  std::abort();
}

}  // namespace detail
}  // namespace tenure
