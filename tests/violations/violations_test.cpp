#include <csignal>
#include <mutex>
#include <thread>

#include "support/sandbox.hpp"
#include "tenure/pool.hpp"
#include "tenure/violation.hpp"

namespace tenure::test {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr int kAborted = 128 + SIGABRT;

std::string place(const std::string& marker) { return "[^ ]*" + marked_place(FAULTS, marker); }

// A line of a message that gives this label to the marked line of faults.cpp.
std::string line(const std::string& label, const std::string& marker) {
  return "\n +" + label + " +" + place(marker) + " [^\n]*";
}

auto names(const std::string& label, const std::string& marker) {
  return ContainsRegex(line(label, marker));
}

// Runs the faults of faults.cpp, at the level of optimisation that is the parameter.
class Faults : public Sandbox, public testing::WithParamInterface<const char*> {
 protected:
  Outcome commit(const std::string& fault, const std::string& options) const {
    return run("TENURE_OPTIONS=" + options + " exec " +
               shell_word(PROGRAMS "/faults_" + std::string(GetParam())) + " " + fault);
  }

  // The message with which a fault stops the program.
  std::string message(const std::string& fault, const std::string& kind,
                      const std::string& pool = "enemies") const {
    const Outcome outcome = commit(fault, "");
    EXPECT_EQ(outcome.status, kAborted);
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, StartsWith("tenure: ERROR: " + kind + " in pool \"" + pool + "\"\n"));
    EXPECT_THAT(outcome.err, Not(ContainsRegex("from [^\n]*(include/tenure|tenure::)")));
    return outcome.err;
  }

  // Checks what a fault does with halt_on_error=0, and returns what was printed.
  std::string going_on(const std::string& fault, int status, const std::string& out,
                       std::size_t messages) const {
    const Outcome outcome = commit(fault, "halt_on_error=0");
    EXPECT_EQ(outcome.status, status);
    EXPECT_EQ(outcome.out, out);
    std::size_t count = 0;
    for (std::size_t at = 0; (at = outcome.err.find("tenure: ERROR", at)) != std::string::npos;) {
      ++at, ++count;
    }
    EXPECT_EQ(count, messages) << outcome.err;
    return outcome.err;
  }
};

INSTANTIATE_TEST_SUITE_P(, Faults, testing::Values("O0", "O2"),
                         [](const auto& level) { return level.param; });

TEST_P(Faults, NullHandle) {
  const std::string text = message("null_handle", "null-handle");
  EXPECT_THAT(text,
              ContainsRegex(line("lease called at", "null: lease") + line("from", "null: caller")));
  EXPECT_THAT(text, HasSubstr("use try_lease()"));
  going_on("null_handle", kAborted, "", 1);
}

TEST_P(Faults, StaleHandle) {
  const std::string text = message("stale_handle", "stale-handle");
  EXPECT_THAT(text, names("lease called at", "stale: lease"));
  EXPECT_THAT(text, ContainsRegex(line("created at", "spawn") + line("from", "stale: caller")));
  EXPECT_THAT(text, names("destroyed at", "stale: destroy"));
  EXPECT_THAT(text, names("new owner created at", "stale: new owner"));
  going_on("stale_handle", kAborted, "", 1);
}

TEST_P(Faults, StaleHandleWhoseHistoryHasExpired) {
  const std::string text = message("expired_history", "stale-handle");
  EXPECT_THAT(text, names("lease called at", "expired"));
  EXPECT_THAT(text, HasSubstr("expired,"));
  EXPECT_THAT(text, Not(ContainsRegex("(created|destroyed) at")));
}

TEST_P(Faults, ADeferredDestroyBlamesTheRequestAndNotTheFlush) {
  const std::string text = message("stale_after_flush", "stale-handle");
  EXPECT_THAT(text, names("destroyed at", "deferred: request"));
  EXPECT_THAT(text, HasSubstr("\"boss\""));
}

TEST_P(Faults, DoubleDestroy) {
  const std::string text = message("double_destroy", "double-destroy");
  EXPECT_THAT(text, names("destroy called at", "double: second"));
  EXPECT_THAT(text, names("created at", "spawn"));
  EXPECT_THAT(text, names("first destroyed at", "double: first"));
  EXPECT_THAT(going_on("double_destroy", 0, "destroy=0 destroy=0 destroy=0 later=0 ", 2),
              names("destroy_later called at", "double: third"));
}

TEST_P(Faults, ClearExcusesOnlyWhatItKilled) {
  EXPECT_THAT(message("double_destroy_inside_clear", "double-destroy"),
              names("destroy called at", "inside clear"));
}

TEST_P(Faults, ForeignHandle) {
  const std::string text = message("foreign_handle", "foreign-handle");
  EXPECT_THAT(text, names("destroy called at", "foreign: destroy"));
  EXPECT_THAT(text, HasSubstr("comes from pool \"other world\""));
  EXPECT_THAT(going_on("foreign_handle", kAborted, "destroy=0 size=1 ", 2),
              names("lease called at", "foreign: lease"));
}

TEST_P(Faults, ForeignHandleOfAnEarlierPoolOrOfNone) {
  EXPECT_THAT(message("handle_of_an_earlier_pool", "foreign-handle"),
              HasSubstr("another pool \"enemies\", which has been destroyed"));
  EXPECT_THAT(message("forged_handle", "foreign-handle"), HasSubstr("corrupt or forged"));
}

TEST_P(Faults, RelocationUnderLeaseIsReportedThoughThereIsRoom) {
  const std::string text = message("relocation_under_lease", "relocation-under-lease");
  EXPECT_THAT(text, HasSubstr("while 3 leases"));
  EXPECT_THAT(
      text, ContainsRegex(line("create called at", "spawn") + line("from", "relocation: caller")));
  EXPECT_THAT(text, ContainsRegex(line("lease opened at", "relocation: lease") + "created at " +
                                  place("relocation: leased object")));
  EXPECT_THAT(text, names("peek opened at", "relocation: peek"));
  EXPECT_THAT(text, names("each opened at", "relocation: each"));
  EXPECT_THAT(going_on("relocation_under_lease", kAborted, "size=2 size=3 ", 1),
              HasSubstr("must move"));
}

TEST_P(Faults, ConstructorsAndDestructorsCountAsLeases) {
  EXPECT_THAT(message("relocation_in_constructor", "relocation-under-lease"),
              ContainsRegex(line("inside create at", "constructor: outer") + "constructor"));
  EXPECT_THAT(message("relocation_in_destructor", "relocation-under-lease"),
              ContainsRegex(line("inside destroy at", "destructor: outer") + "destructor"));
  going_on("relocation_in_constructor", 0, "", 1);
}

TEST_P(Faults, AChangeFromADestructorThatGrowthRuns) {
  const std::string text = message("change_during_growth", "relocation-under-lease");
  EXPECT_THAT(text, names("destroy called at", "growth: inner"));
  EXPECT_THAT(text, names("inside reserve at", "growth: outer"));
  going_on("change_during_growth", 0, "", 2);  // the copy's destructor destroys it again
}

TEST_P(Faults, DestroyUnderLease) {
  const std::string text = message("destroy_under_lease", "destroy-under-lease");
  EXPECT_THAT(text, names("destroy called at", "leased: destroy"));
  EXPECT_THAT(text, names("lease opened at", "leased: lease"));
  EXPECT_THAT(text, names("created at", "leased: create"));
  EXPECT_THAT(going_on("destroy_under_lease", 0,
                       "destroy=1 contains=0 health=100 flush=0 destructed=1 flush=1 ", 2),
              names("flush called at", "leased: flush"));
}

TEST_P(Faults, ClearUnderOneOfManyLeases) {
  const std::string text = message("clear_under_one_of_many_leases", "destroy-under-lease");
  EXPECT_THAT(text, names("clear called at", "many: clear"));
  EXPECT_THAT(text, ContainsRegex(line("lease opened at", "many: lease") + "object 99"));
  going_on("clear_under_one_of_many_leases", 0, "waiting=1 ", 1);
}

TEST_P(Faults, APoolDiesUnderALease) {
  const std::string text = message("pool_dies_under_lease", "destroy-under-lease", "local");
  EXPECT_THAT(text, ContainsRegex(line("lease opened at", "teardown: lease") + "created at " +
                                  place("teardown: create")));
  EXPECT_THAT(text, names("from", "teardown: caller"));
  going_on("pool_dies_under_lease", kAborted, "", 1);
}

TEST_P(Faults, PoolExhaustedCountsLiveObjectsBySiteAndRetiredSlots) {
  const std::string text = message("pool_exhausted", "pool-exhausted", "voices");
  EXPECT_THAT(text, HasSubstr("5 live objects, 1 retired slot"));
  EXPECT_THAT(text, names("create called at", "exhausted: create"));
  EXPECT_THAT(text, ContainsRegex(line("4 created at", "exhausted: many") +
                                  line("1 created at", "exhausted: few")));
  going_on("pool_exhausted", 0, "handle=0 ", 1);
}

TEST_P(Faults, DataRace) {
  const std::string text = message("data_race", "data-race");
  EXPECT_THAT(text, names("destroy called at", "race: destroy"));
  EXPECT_THAT(text, names("other create at", "race: other"));
  going_on("data_race", 0, "destroy=1 ", 1);
}

TEST_P(Faults, GoingOnFromDataRacesLeavesThePoolWhole) {
  going_on("sustained_data_race", 0, "size=0 ", 0);
}

TEST_P(Faults, WriteAfterDestroy) {
  const std::string text = message("write_after_destroy", "write-after-destroy");
  EXPECT_THAT(text, names("created at", "spawn"));
  EXPECT_THAT(text, names("destroyed at", "write: destroy"));
  EXPECT_THAT(text, names("create called at", "write: reuse"));
  going_on("write_after_destroy", 0, "size=1 ", 1);
}

TEST_P(Faults, UnconstructedHandle) {
  const std::string text = message("unconstructed_handle", "unconstructed-handle");
  EXPECT_THAT(text, names("lease called at", "unconstructed: lease"));
  EXPECT_THAT(text, names("allocated at", "unconstructed: allocate"));
  going_on("unconstructed_handle", kAborted, "", 1);
}

TEST_P(Faults, APackedPoolMovesNothingUnderALease) {
  const std::string fault = "packed_pool_moves_under_lease";
  const std::string text = message(fault, "relocation-under-lease", "packed");
  EXPECT_THAT(text, names("destroy called at", "packed: destroy"));
  EXPECT_THAT(text, names("span opened at", "packed: span"));
  EXPECT_THAT(text, HasSubstr("destroy_later() moves nothing"));
  EXPECT_THAT(
      going_on(fault, 0, "destroy=1 contains=0 flush=0 front=1 flush=1 front=2 ", 3),
      AllOf(names("sort called at", "packed: sort"), names("flush called at", "packed: flush")));
}

TEST_P(Faults, AFlushUnderALeaseNamesTheRequestToo) {
  const std::string text = message("flush_under_lease", "destroy-under-lease", "jobs");
  EXPECT_THAT(text, names("flush called at", "flush: flush"));
  EXPECT_THAT(text, names("lease opened at", "flush: lease"));
  EXPECT_THAT(text, names("created at", "flush: create"));
  EXPECT_THAT(text, names("destroyed at", "flush: request"));
  going_on("flush_under_lease", 0, "flush=0 flush=1 ", 1);
}

TEST_P(Faults, AnEmptyRef) {
  const std::string destroyed = message("empty_ref destroyed", "stale-handle", "shared");
  EXPECT_THAT(destroyed, names("created at", "ref: create"));
  EXPECT_THAT(destroyed, names("destroyed at", "ref: destroy"));
  const std::string orphaned = message("empty_ref orphaned", "stale-handle", "shared");
  EXPECT_THAT(orphaned, HasSubstr("its pool is gone"));
  for (const std::string& text :
       {destroyed, orphaned, message("empty_ref reset", "null-handle", "unknown")}) {
    EXPECT_THAT(text, ContainsRegex(place("ref: use")));
  }
  going_on("empty_ref reset", kAborted, "", 1);
}

TEST_P(Faults, AWeakHandleToACollectedObject) {
  const std::string text = message("collected", "stale-handle", "shared");
  EXPECT_THAT(text, names("created at", "collected: create"));
  EXPECT_THAT(text, names("destroyed at", "collected: collect"));
}

TEST_P(Faults, AreSavedInTheCapture) {
  commit("double_destroy", "halt_on_error=0:capture=on.tenure");
  commit("null_handle", "capture=halted.tenure");
  EXPECT_THAT(run("leakreport --format json on.tenure").out, ContainsRegex("\"count\": ?3"));
  const std::string halted = run("leakreport --format json halted.tenure").out;
  EXPECT_THAT(halted, ContainsRegex("\"kind\": ?\"null-handle\""));
  EXPECT_THAT(halted, ContainsRegex("\"ended\": ?\"violation\""));
}

// Collects the kinds of the violations in this process, and throws each message.
class Handler : public testing::Test {
 protected:
  Handler() : previous_(set_violation_handler({collect, this})) {}
  ~Handler() override { set_violation_handler(previous_); }

  static void collect(const Violation& violation, void* self) {
    static_cast<Handler*>(self)->kinds.emplace_back(to_string(violation.kind));
    throw std::logic_error(violation.message);
  }

  std::vector<std::string> kinds;
  Pool<int> pool{"numbers", {.max_size = 3}};

 private:
  ViolationHandler previous_;
};

TEST_F(Handler, IsReturnedByTheNextCall) {
  const ViolationHandler mine = set_violation_handler({});
  EXPECT_EQ(mine.function, collect);
  EXPECT_EQ(mine.user, this);
  EXPECT_EQ(set_violation_handler(mine).function, nullptr);
}

TEST_F(Handler, GetsTheMessageEveryTimeInPlaceOfThePrinting) {
  testing::internal::CaptureStderr();
  for (int i = 0; i < 2; ++i) {
    EXPECT_THAT([&] { pool.lease({}); },
                testing::ThrowsMessage<std::logic_error>(ContainsRegex(
                    "^tenure: ERROR: null-handle in pool \"numbers\".*violations_test.cpp")));
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST_F(Handler, ThatReturnsLeavesItToHaltOnError) {
  set_violation_handler({[](const Violation&, void*) { std::fputs("handled", stderr); }});
  EXPECT_EXIT(pool.destroy(Handle<int>::from_bits(1)), testing::KilledBySignal(SIGABRT),
              "^handled$");
}

TEST_F(Handler, ThatThrowsFindsNothingChanged) {
  const auto dead = pool.create(0);
  pool.destroy(dead);
  const auto other = pool.create(1);
  const auto leased = pool.create(2);
  {
    const auto lease = pool.lease(leased);
    EXPECT_ANY_THROW(pool.lease(dead));
    EXPECT_ANY_THROW(pool.destroy(dead));
    EXPECT_ANY_THROW(pool.try_create());
    EXPECT_ANY_THROW(pool.destroy(leased));
    EXPECT_ANY_THROW(pool.clear());
    EXPECT_THAT(pool.handles(), ElementsAre(other, leased));
    pool.destroy_later(other);
    pool.destroy_later(leased);
    EXPECT_ANY_THROW(pool.flush());
  }
  EXPECT_EQ(pool.flush(), 2U);
  std::thread([&] {
    while (pool.try_create()) continue;
  }).join();
  EXPECT_ANY_THROW(pool.create());
  EXPECT_THAT(kinds, ElementsAre("stale-handle", "double-destroy", "relocation-under-lease",
                                 "destroy-under-lease", "destroy-under-lease",
                                 "destroy-under-lease", "pool-exhausted"));
}

// Any violation would abort these.

TEST(Silent, LeasesHoldOnlyTheirOwnObjectAndPool) {
  Pool<int> growing{"growing"};
  FixedPool<int> fixed{"fixed", 100};
  const auto held = fixed.lease(fixed.create(1));
  for (auto [handle, number] : fixed.each()) fixed.destroy(fixed.create(number));
  const auto handle = growing.create(*held);
  growing.lease(handle);
  const auto other = growing.create(2);
  const auto lease = growing.lease(handle);
  EXPECT_TRUE(growing.destroy(other));
}

TEST(Silent, LeasesEndOnOtherThreadsAndOutliveTheirOwn) {
  Pool<int> pool{"numbers"};
  const auto handle = pool.create(1);
  std::vector<Lease<int>> leases;
  const auto open = [&] {
    for (int i = 0; i < 50; ++i) leases.push_back(pool.lease(handle));
  };
  open();
  std::thread(open).join();
  std::thread([&] { leases.clear(); }).join();
  pool.reserve(1000);
  EXPECT_TRUE(pool.destroy(handle));
}

TEST(Silent, ThreadsUsePoolsOfTheirOwnReadOneTogetherAndShareOneUnderALock) {
  Pool<int> read{"read"};
  const auto one = read.create(1);
  Pool<int> shared{"shared"};
  std::mutex mutex;
  std::vector<std::jthread> workers(80);
  for (std::jthread& worker : workers) {
    worker = std::jthread([&] {
      Pool<int> own{"own"};
      for (int i = 0; i < 500; ++i) {
        own.destroy(own.create(*read.lease(one)));
        for (auto [handle, number] : read.each()) own.create(number);
      }
      const std::lock_guard lock(mutex);
      shared.create(static_cast<int>(own.size()));
    });
  }
  workers.clear();
  int total = 0;
  for (auto [handle, number] : shared.each()) total += number;
  EXPECT_EQ(total, 80 * 500);
}

}  // namespace
}  // namespace tenure::test
