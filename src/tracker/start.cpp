// Starting the runtime, before the program's globals are constructed.
#include <cstdio>
#include <cstdlib>

#include "platform/os.hpp"
#include "platform/sanitizers.hpp"
#include "tracker/options.hpp"
#include "tracker/recorder.hpp"
#include "tracker/stacks.hpp"
#include "tracker/stories.hpp"

namespace tenure::detail {
namespace {

Options options_from_environment() {
  try {
    const char* text = std::getenv("TENURE_OPTIONS");
    Options parsed = parse_options(text != nullptr ? text : "");
    if (parsed.help) std::fputs(options_help().c_str(), stderr);
    if (!parsed.capture && sanitizers::has_fuzzer()) parsed.capture = "off";
    return parsed;
  } catch (const OptionsError& error) {
    std::fprintf(stderr, "tenure: ERROR: TENURE_OPTIONS: %s (help=1 lists the options)\n",
                 error.what());
    std::_Exit(2);
  }
}

void start_child() {
  TrackerLock::after_fork_in_child();
  code_epoch = code_epoch + 1;  // so that its first creation reaches the recorder
  recorder::on_fork();
}

}  // namespace

const Options& options() { return immortal<Options>(); }

void start_runtime_needed_by_TENURE_DEBUG() {
  const TrackerLock lock;
  static bool started = false;
  if (std::exchange(started, true)) return;
  elapsed_microseconds();
  immortal<Options>() = options_from_environment();
  records.program = intern(os::program_path());

  // Number 0 of each of these means "none".
  intern_site(Site::unknown());
  records.stacks.add([](StackRecord&) {});
  records.scopes.add([](ScopeRecord&) {});

  this_thread();
  os::at_fork(TrackerLock::before_fork, TrackerLock::after_fork_in_parent, start_child);
  sanitizers::on_address_report(explain_address);
  recorder::on_start();
}

}  // namespace tenure::detail
