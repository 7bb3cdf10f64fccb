// Runs each small program under each tool, and reads what the tool and tenure say.
#include <csignal>

#include "capture/reader.hpp"
#include "support/sandbox.hpp"

namespace tenure::test {
namespace {

using capture::Ending;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

// A line of a report that has this label and names the marked line of a source file.
auto names(const std::string& label, const std::string& marker,
           const std::string& file = "bugs.cpp") {
  return ContainsRegex(label + "[^\n]*" + marked_place(SOURCE_DIR "/" + file, marker) + "[^0-9]");
}

// The parameter is the build.
class Programs : public Sandbox, public testing::WithParamInterface<std::string> {
 protected:
  Outcome launch(const std::string& program, const std::string& prefix = "") const {
    return run("export TENURE_OPTIONS=capture=run.tenure:checkpoint_seconds=0.01; " + prefix + " " +
               shell_word(PROGRAMS "/" + GetParam()) + " " + program);
  }

  Ending ending() const { return capture::read(path("run.tenure")).ending; }

  void expect_silent(const std::string& program, const std::string& tool = "") const {
    const Outcome outcome = launch(program, tool);
    EXPECT_EQ(outcome.status, 0) << program;
    EXPECT_EQ(outcome.err, "") << program;
  }

  void expect_silence(const std::string& tool = "") const {
    for (const char* program : {"pool_never_destroyed", "leak_check_in_mid_run",
                                "memory_given_back", "threads_lease_one_object", "nested_leases",
                                "mixed_with_plain_code", "object_poisons_itself", "busy_threads"}) {
      expect_silent(program, tool);
      EXPECT_EQ(ending(), Ending::exit) << program;
    }
    // LeakSanitizer remarks on any thread that a child has lost, without calling it an error.
    for (const char* program : {"forks", "forks_beside_a_lease"}) {
      const Outcome forked = launch(program, tool);
      EXPECT_EQ(forked.status, 0) << program << forked.err;
    }
  }
};

#define RUN_ON(suite, ...)                                             \
  class suite : public Programs {};                                    \
  INSTANTIATE_TEST_SUITE_P(Build, suite, testing::Values(__VA_ARGS__), \
                           [](const auto& build) { return build.param; })

RUN_ON(Any, "address_O0", "address_O2", "address_mixed", "thread_O0", "thread_O2", "leak_O2");
RUN_ON(Leaks, "address_O0", "address_O2", "leak_O2");
RUN_ON(Threads, "thread_O0", "thread_O2");
RUN_ON(Plain, "none_O0", "none_O2");

TEST_P(Any, IsSilentOnCorrectUse) { expect_silence("TSAN_OPTIONS=atexit_sleep_ms=0"); }

TEST_P(Plain, ValgrindIsSilentOnCorrectUse) {
  expect_silence("valgrind -q --leak-check=full --error-exitcode=9");
}

TEST_P(Plain, AWriteToADeadSlotIsFoundWhenItIsReused) {
  const Outcome outcome = launch("used_after_destroy");
  EXPECT_EQ(outcome.status, 128 + SIGABRT);
  EXPECT_THAT(outcome.err, HasSubstr("tenure: ERROR: write-after-destroy in pool \"meshes\""));
  EXPECT_THAT(outcome.err, names("created at", "load"));
  EXPECT_THAT(outcome.err, names("destroyed at", "destroy"));
  EXPECT_THAT(outcome.err, names("create called at", "reuse"));
  EXPECT_EQ(ending(), Ending::violation);
}

TEST_P(Plain, GrowthDoesNotLoseAWriteToADeadSlot) {
  EXPECT_THAT(launch("written_before_growth").err, HasSubstr("ERROR: write-after-destroy"));
}

TEST_P(Leaks, ARealLeakIsStillReported) {
  for (const char* program : {"leaked_by_destroyed_object", "leaked_by_live_object"}) {
    const Outcome outcome = launch(program);
    EXPECT_NE(outcome.status, 0);
    EXPECT_THAT(outcome.err, HasSubstr("44 byte(s) leaked in 1 allocation(s)"));
    EXPECT_THAT(outcome.err, names("#1 ", program));
    EXPECT_EQ(ending(), Ending::crash);
  }
}

TEST_P(Threads, TheTrackersLocksDoNotHideARace) {
  const Outcome outcome = launch("race", "TSAN_OPTIONS=halt_on_error=1");
  EXPECT_EQ(outcome.status, 66);
  EXPECT_THAT(outcome.err, HasSubstr("ThreadSanitizer: data race"));
  EXPECT_THAT(outcome.err, names("#0 ", "race: first"));
  EXPECT_THAT(outcome.err, names("#0 ", "race: second"));
  EXPECT_EQ(ending(), Ending::crash);
}

class Address : public Programs {
 protected:
  // Checks that ASan stops at the guilty line, and returns what tenure adds to its report.
  std::string fault(const std::string& program, const std::string& kind = "use-after-poison",
                    const std::string& guilty = "") const {
    const Outcome outcome = launch(program);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("ERROR: AddressSanitizer: " + kind));
    EXPECT_THAT(outcome.err, names("#0 ", guilty.empty() ? program : guilty));
    EXPECT_EQ(ending(), Ending::crash);
    return outcome.err.substr(std::min(outcome.err.find("tenure: address"), outcome.err.size()));
  }
};
INSTANTIATE_TEST_SUITE_P(Build, Address,
                         testing::Values("address_O0", "address_O2", "address_mixed"),
                         [](const auto& build) { return build.param; });

TEST_P(Address, PointerKeptPastItsLease) {
  const std::string story = fault("kept_past_lease");
  EXPECT_THAT(story, HasSubstr("is in pool \"meshes\""));
  EXPECT_THAT(story, HasSubstr("object 0 \"teapot\", which is not leased"));
  EXPECT_THAT(story, names("created at", "load"));
  EXPECT_THAT(story, names("from", "kept_past_lease: caller"));
  EXPECT_THAT(story, names("last leased at", "escape"));
}

TEST_P(Address, PointerKeptPastEach) {
  EXPECT_THAT(fault("kept_past_each"), names("last leased at", "each"));
}

TEST_P(Address, PointerKeptPastALeaseFromPlainCode) {
  EXPECT_THAT(fault("kept_past_plain_lease"), ContainsRegex("last leased at[^\n]*plain.cpp"));
}

TEST_P(Address, PointerKeptAcrossGrowth) {
  const std::string story = fault("kept_across_growth", "heap-use-after-free");
  EXPECT_THAT(story, HasSubstr("where object 0 \"teapot\" was before the pool grew"));
  EXPECT_THAT(story, names("created at", "load"));
}

TEST_P(Address, UseAfterDestroy) {
  const std::string story = fault("used_after_destroy");
  EXPECT_THAT(story, HasSubstr("object 0 \"teapot\", which was destroyed"));
  EXPECT_THAT(story, names("created at", "load"));
  EXPECT_THAT(story, names("destroyed at", "destroy"));
}

TEST_P(Address, UseAfterTheSlotHasANewOwner) {
  const std::string story = fault("used_under_new_owner");
  EXPECT_THAT(story, names("created at", "new owner"));
  EXPECT_THAT(story, names("created at", "load"));
  EXPECT_THAT(story, names("destroyed at", "evict"));
  EXPECT_THAT(story, Not(HasSubstr("last leased at")));
}

TEST_P(Address, PointerFromGetIsGoodUntilTheFlush) {
  const std::string story = fault("got_and_used_after_flush");
  EXPECT_THAT(story, names("destroyed at", "destroy_later"));
  EXPECT_THAT(story, names("last leased at", "get"));
}

TEST_P(Address, UseAfterThePoolHasGone) {
  const std::string story = fault("used_after_its_pool", "heap-use-after-free");
  EXPECT_THAT(story, names("created at", "short-lived pool"));
  EXPECT_THAT(story, HasSubstr("destroyed with its pool"));
}

TEST_P(Address, OverflowIntoTheNextSlot) {
  for (const std::string size : {"1", "4", "12", "64"}) {
    const std::string story = fault("overflow_" + size, "use-after-poison", "overflow");
    EXPECT_THAT(story, HasSubstr("0 bytes past the end of object 0, of " + size + " bytes"));
    EXPECT_THAT(story, names("created at", "small object"));
  }
}

TEST_P(Address, UndefinedBehaviourLeavesACapture) {
  const Outcome outcome = launch("signed_overflow");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("signed integer overflow"));
  EXPECT_EQ(ending(), Ending::crash);
}

TEST_P(Address, TheProgramKeepsItsOwnDeathCallback) {
  EXPECT_THAT(launch("own_death_callback", "ASAN_OPTIONS=symbolize=0").err,
              HasSubstr("last words"));
  EXPECT_EQ(ending(), Ending::crash);
}

RUN_ON(Stress, "thread_debug", "thread_release", "address_containers");

TEST_P(Stress, ConcurrentPoolIsClean) {
  for (const char* program : {"concurrent_churn", "lookups_during_flush"}) {
    expect_silent(program, "TSAN_OPTIONS=atexit_sleep_ms=0");
  }
}

TEST_P(Stress, RefsAreClean) {
  for (const char* program :
       {"refs_while_the_pool_grows_and_collects", "refs_while_the_pool_destroys_and_dies",
        "threads_revive_one_object"}) {
    expect_silent(program, "TSAN_OPTIONS=atexit_sleep_ms=0");
  }
}

class Containers : public Programs {
 protected:
  static auto says(const std::string& label, const std::string& marker) {
    return names(label, marker, "containers.cpp");
  }

  // Checks that ASan stops at the guilty line, and that tenure knows the pool.
  std::string fault(const std::string& program, const std::string& pool) const {
    const Outcome outcome = launch(program);
    EXPECT_THAT(outcome.err, HasSubstr("ERROR: AddressSanitizer: use-after-poison")) << program;
    EXPECT_THAT(outcome.err, says("#0 ", "poke")) << program;
    EXPECT_THAT(outcome.err, HasSubstr("is in pool \"" + pool + "\"")) << program;
    return outcome.err;
  }
};
INSTANTIATE_TEST_SUITE_P(, Containers, testing::Values("address_containers"),
                         [](const auto& build) { return build.param; });

TEST_P(Containers, AreSilentOnCorrectUse) {
  for (const char* program : {"containers_own_memory", "neighbours_in_columns", "mirrors_and_saves",
                              "killed_as_each_reaches_it"}) {
    expect_silent(program);
  }
}

TEST_P(Containers, PointerKeptPastItsLease) {
  for (const std::string where : {"dense", "shared", "concurrent", "rows 1", "rows 4", "rows 12"}) {
    const std::string pool = where.substr(0, where.find(' '));
    const std::string report = fault("past_lease " + where, pool);
    EXPECT_THAT(report, HasSubstr("object 20, which is not leased"));
    EXPECT_THAT(report, says("created at", pool + ": create"));
    EXPECT_THAT(report, says("last leased at", pool + ": lease"));
  }
}

TEST_P(Containers, PointerKeptPastAnArrow) {
  EXPECT_THAT(fault("past_arrow", "shared"), says("last leased at", "arrow"));
}

TEST_P(Containers, UseAfterDestroyInsideEach) { fault("past_destroy_in_each", "dense"); }

TEST_P(Containers, UseAfterDestroyAndShrinking) {
  EXPECT_THAT(launch("past_shrinking").err, says("destroyed at", "shrinking: collect"));
}

TEST_P(Containers, PointerKeptPastASpanOrBeyondIt) {
  EXPECT_THAT(fault("past_span", "rows"), says("last leased at", "span"));
  EXPECT_THAT(fault("beyond_span", "dense"), HasSubstr("object 10,"));
  EXPECT_THAT(fault("beyond_array", "dense"), HasSubstr("No object is there"));
}

TEST_P(Containers, PointerKeptWhileItsObjectMoves) {
  for (const std::string column : {"1", "4", "12"}) {
    EXPECT_THAT(fault("past_move " + column, "rows"), HasSubstr("No object is there"));
  }
}

TEST_P(Containers, PointerFromGetIsGoodUntilTheObjectIsDestructed) {
  EXPECT_THAT(fault("past_collection", "shared"), says("destroyed at", "collect"));
  EXPECT_THAT(fault("past_concurrent_flush", "concurrent"), says("destroyed at", "request"));
}

TEST_P(Containers, RealLeaksAreStillReported) {
  EXPECT_THAT(launch("leaked_in_each_container").err,
              HasSubstr("176 byte(s) leaked in 4 allocation(s)"));
}

}  // namespace
}  // namespace tenure::test
