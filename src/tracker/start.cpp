// Starting the runtime, before the program's globals are constructed.
#include <cstdio>
#include <cstdlib>

#include "foreign/heap.hpp"
#include "platform/os.hpp"
#include "platform/sanitizers.hpp"
#include "tracker/leases.hpp"
#include "tracker/options.hpp"
#include "tracker/recorder.hpp"
#include "tracker/stacks.hpp"
#include "violations/stories.hpp"

namespace tenure::detail {
namespace {

void read_options(const char* source, const char* text, Options& options) {
  try {
    options = parse_options(text != nullptr ? text : "", options);
  } catch (const OptionsError& error) {
    std::fprintf(stderr, "tenure: ERROR: %s: %s (help=1 lists the options)\n", source,
                 error.what());
    std::_Exit(2);
  }
}

Options options_of_this_run() {
  Options options;
  if (sanitizers::has_fuzzer()) options.capture = "off";
  read_options("tenure_default_options()", os::default_options(), options);
  read_options("TENURE_OPTIONS", os::environment_variable("TENURE_OPTIONS").c_str(), options);
  if (options.help) std::fputs(options_help().c_str(), stderr);
  return options;
}

void start_child() {
  TrackerLock::after_fork();
  code_epoch = code_epoch + 1;  // so that its first creation reaches the recorder
  abandon_other_threads();
  recorder::on_fork();
}

}  // namespace

const Options& options() { return immortal<Options>(); }

void start_runtime_needed_by_TENURE_DEBUG() {
  const TrackerLock lock;
  // Every plugin calls this as it is loaded, perhaps at the address of one that has just gone.
  refresh_modules();
  static bool started = false;
  if (std::exchange(started, true)) return;
  elapsed_microseconds();
  immortal<Options>() = options_of_this_run();
  records.program = intern(os::program_path());

  // Number 0 of each of these means "none".
  intern_site(Site::unknown());
  records.stacks.add([](StackRecord&) {});
  records.scopes.add([](ScopeRecord&) {});
  // All at once, so that the tracker's memory does not grow with play.
  for (std::size_t i = 0; i < kMostGraves; ++i) records.graves.objects.ensure(i) = {};

  this_thread();
  os::at_fork(TrackerLock::before_fork, TrackerLock::after_fork, start_child);
  sanitizers::on_address_report([](const void* address) {
    explain_address(address);
    explain_block(address);
    recorder::on_sanitizer_report();
  });
  recorder::on_start();
}

}  // namespace tenure::detail
