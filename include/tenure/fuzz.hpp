// Fuzzing a system that is built on pools: list its operations, and libFuzzer calls them in every
// order, with live, dead and null handles. docs/fuzzing.md has an example.
#pragma once

#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <initializer_list>
#include <set>
#include <string>
#include <vector>

#include "tenure/detail/generations.hpp"
#include "tenure/violation.hpp"

// What libFuzzer calls with each input. NOLINTNEXTLINE(readability-identifier-naming)
extern "C" TENURE_API int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace tenure::detail {

// The calls that the present input has made, a line each.
inline std::string fuzz_calls;

inline void print_fuzz_calls() {
  if (fuzz_calls.empty()) return;
  std::fprintf(stderr, "tenure: this input made these calls:\n%s", fuzz_calls.c_str());
  fuzz_calls.clear();
}

// Not before the first input: libFuzzer saves no reproducer for a signal that it finds handled.
inline void print_fuzz_calls_on_abort() {
#if defined(SA_SIGINFO)
  static struct sigaction previous;
  [[maybe_unused]] static const int installed = [] {
    struct sigaction action = {};
    action.sa_handler = [](int number) {
      print_fuzz_calls();
      sigaction(number, &previous, nullptr);
      std::raise(number);
    };
    return sigaction(SIGABRT, &action, &previous);
  }();
#endif
}

}  // namespace tenure::detail

namespace tenure::fuzz {

// Fails the input, for an invariant of your own.
inline void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "tenure: ERROR: fuzzing disproved: %s\n", what);
  std::abort();
}

struct Operation {
  const char* name;
  std::function<void()> call;
};

// The fuzzer's bytes, as choices. Once they are used up, every choice is the first.
class Input {
 public:
  Input(const std::uint8_t* data, std::size_t size) : data_(data), size_(size) {}

  bool empty() const { return size_ == 0; }

  // From 0 to `most`. It is left out of the list of calls.
  std::uint64_t up_to(std::uint64_t most) {
    std::uint64_t value = 0;
    for (std::uint64_t rest = most; rest != 0 && size_ != 0; rest >>= 8, --size_) {
      value = value << 8 | *data_++;
    }
    return most == UINT64_MAX ? value : value % (most + 1);
  }

  // An integer from `least` to `most`, which is listed as an argument of the present operation.
  template <class Integer>
  Integer number(const char* name, Integer least, Integer most) {
    const auto base = static_cast<std::uint64_t>(least);
    const auto value = static_cast<Integer>(base + up_to(static_cast<std::uint64_t>(most) - base));
    list_argument(name, std::to_string(value));
    return value;
  }

  // Calls operations until the bytes are used up, and `check` after each.
  void run(std::initializer_list<Operation> operations, const std::function<void()>& check = {}) {
    require(operations.size() > 1, "there are at least two operations to choose from");
    while (!empty()) {
      const Operation& operation = operations.begin()[up_to(operations.size() - 1)];
      detail::fuzz_calls.append("  ").append(operation.name).append("()\n");
      operation.call();
      if (check) check();
    }
  }

  // Adds an argument to the last call in the list, or a line of its own before the first call.
  static void list_argument(const char* name, const std::string& value) {
    std::string& calls = detail::fuzz_calls;
    if (!calls.ends_with(")\n")) {
      calls.append("  ").append(name).append(" = ").append(value).append("\n");
      return;
    }
    calls.resize(calls.size() - 2);
    calls.append(calls.ends_with('(') ? "" : ", ").append(name).append("=" + value + ")\n");
  }

 private:
  const std::uint8_t* data_;
  std::size_t size_;
};

// Chooses among a pool's handles, whoever created them. A dead one was live at an earlier choice,
// or was passed to add(). The input and the pool must outlive this.
template <class Pool>
class Handles {
 public:
  using Handle = typename Pool::handle_type;

  Handles(Input& input, const char* name, const Pool& pool)
      : input_(input), name_(name), pool_(pool) {}

  void add(Handle handle) {
    if (handle && seen_.insert(handle.bits()).second) known_.push_back(handle);
  }

  // Live, dead or null.
  Handle any() { return choose(true); }
  // Null only if the pool is empty.
  Handle live() { return choose(false); }

 private:
  Handle choose(bool dead_too) {
    for (const Handle handle : pool_.handles()) add(handle);
    std::vector<Handle> choices;
    for (const Handle handle : known_) {
      if (dead_too || pool_.contains(handle)) choices.push_back(handle);
    }
    if (dead_too || choices.empty()) choices.emplace_back();
    const Handle handle = choices[input_.up_to(choices.size() - 1)];
    Input::list_argument(name_, !handle ? "null"
                                        : (pool_.contains(handle) ? "live " : "dead ") +
                                              std::to_string(handle.index()) + ":" +
                                              std::to_string(handle.generation()));
    return handle;
  }

  Input& input_;
  const char* name_;
  const Pool& pool_;
  std::set<typename Handle::Bits> seen_;
  std::vector<Handle> known_;  // in the order of discovery, so that a choice keeps its meaning
};

// Runs one input. A violation fails it, whatever halt_on_error says.
inline int run_input(const std::uint8_t* data, std::size_t size, void (*target)(Input&)) {
  detail::print_fuzz_calls_on_abort();
  detail::fuzz_calls.clear();
  detail::last_start = 0;  // or unseeded pools would issue other handles when the input is replayed
  set_violation_handler({[](const Violation& violation, void* /*user*/) {
    std::fputs(violation.message, stderr);
    std::abort();
  }});
  Input input(data, size);
  target(input);
  return 0;
}

}  // namespace tenure::fuzz

// Opens the definition of a program's fuzz target, in which `input` is a tenure::fuzz::Input&. It
// also takes over the last line of the sanitizers' reports, to list the calls after it.
#define TENURE_FUZZ_TARGET(input)                                                     \
  static void tenure_fuzz_target(tenure::fuzz::Input&);                               \
  extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) { \
    return tenure::fuzz::run_input(data, size, tenure_fuzz_target);                   \
  }                                                                                   \
  extern "C" TENURE_API void __sanitizer_report_error_summary(const char* summary) {  \
    std::fprintf(stderr, "%s\n", summary);                                            \
    tenure::detail::print_fuzz_calls();                                               \
  }                                                                                   \
  static void tenure_fuzz_target(tenure::fuzz::Input& input)
