// When and where a capture is saved, and what it holds.
#include <csignal>
#include <random>

#include "fixture.hpp"

namespace tenure::test {
namespace {

using capture::Capture;
using capture::Ending;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::MatchesRegex;
using testing::UnorderedElementsAre;

class Saving : public Captures {
 protected:
  // The programs create one object in each frame.
  void expect_run(Ending ending, capture::Tick frames, const std::string& name = "run.tenure") {
    const Capture capture = load(name);
    EXPECT_EQ(capture.ending, ending);
    EXPECT_EQ(capture.end, frames);
    EXPECT_EQ(capture.objects.size(), frames);
  }
};

struct Death {
  std::string how;
  int status;
  Ending ending;
};

TEST_F(Saving, EveryEndingLeavesALastCaptureAndItsOwnStatus) {
  const Death deaths[] = {{"return", 0, Ending::exit},
                          {"exit", 7, Ending::exit},
                          {"quick_exit", 7, Ending::exit},
                          {"violation", 128 + SIGABRT, Ending::violation},
                          {"abort", 128 + SIGABRT, Ending::crash},
                          {"throw", 128 + SIGABRT, Ending::crash},
                          {"null", 128 + SIGSEGV, Ending::crash},
                          {"overflow", 128 + SIGSEGV, Ending::crash},
                          {"SIGINT", 128 + SIGINT, Ending::checkpoint},
                          {"SIGTERM", 128 + SIGTERM, Ending::checkpoint}};
  for (const Death& death : deaths) {
    for (const std::string program : {"ends ", "ends_on_a_thread "}) {
      SCOPED_TRACE(program + death.how);
      EXPECT_EQ(launch(program + death.how).status, death.status);
      expect_run(death.ending, 10);
      EXPECT_EQ(launch(program + death.how, "").status, death.status);
      run("mv tenure-captures/*.tenure run.tenure");
      expect_run(death.ending, 10);
    }
  }
  EXPECT_THAT(files(), ElementsAre("run.tenure"));
}

TEST_F(Saving, TheProgramEndsWithItsOwnLastThread) {
  EXPECT_EQ(launch("main_thread_leaves_first").status, 0);
  expect_run(Ending::exit, 10);
}

TEST_F(Saving, AViolationIsSavedAtOnceEvenIfTheProgramGoesOn) {
  const std::string options = "capture=run.tenure:halt_on_error=0";
  launch("goes_on_after_a_violation _Exit", options);
  EXPECT_EQ(load().violations.at(0).kind, "double-destroy");
  EXPECT_EQ(launch("goes_on_after_a_violation return", options).status, 0);
  EXPECT_EQ(load().violations.at(0).count, 3);
  EXPECT_EQ(load().ending, Ending::exit);
}

TEST_F(Saving, TheProgramsHandlersRunAsBefore) {
  for (const std::string when : {"early", "late"}) {
    SCOPED_TRACE(when);
    EXPECT_EQ(launch("handles_interrupt " + when).out, "handled handled ");
    expect_run(Ending::exit, 15);
    EXPECT_EQ(launch("jumps_out_of_crash_handler " + when).status, 0);
    expect_run(Ending::exit, 10);
    EXPECT_EQ(launch("exits_from_crash_handler " + when).status, 42);
    expect_run(when == "early" ? Ending::crash : Ending::exit, 10);
  }
  EXPECT_EQ(launch("ignores_termination").status, 0);
}

TEST_F(Saving, AHandlerThatChainsRunsOnce) {
  const Outcome outcome = launch("chains_crash_handler");
  EXPECT_EQ(outcome.out, "handled ");
  EXPECT_EQ(outcome.status, 128 + SIGSEGV);
  expect_run(Ending::crash, 10);
}

TEST_F(Saving, ExitFromASignalHandlerDoesNotHang) {
  for (int attempt = 0; attempt < 3; ++attempt) {
    EXPECT_EQ(launch("exits_from_timer").status, 7);
    EXPECT_EQ(load().ending, Ending::exit);
  }
}

TEST_F(Saving, TwoHundredKillsLeaveTwoHundredReadableCaptures) {
  std::mt19937 random(1);
  int checkpoints = 0;
  run("mkfifo started");
  for (int kill = 0; kill < 200; ++kill) {
    run("rm -f run.tenure; TENURE_OPTIONS=capture=run.tenure:checkpoint_seconds=0.001 " + kGame +
        " churns >started & read line <started; sleep " + std::to_string(random() % 40000) +
        "e-6; kill -KILL $!; wait");
    const Capture capture = load();
    ASSERT_EQ(capture.ending, Ending::checkpoint);
    checkpoints += capture.objects.empty() ? 0 : 1;
  }
  EXPECT_GT(checkpoints, 0);
}

TEST_F(Saving, ARunningServerCanBeReadAndIsTimedInSeconds) {
  run("(TENURE_OPTIONS=capture=run.tenure:checkpoint_seconds=0.02 " + kGame +
      " serves & echo $! >pid; wait; rm pid) &");
  Capture capture;
  for (int attempt = 0; attempt < 600 && capture.objects.size() < 2; ++attempt) {
    if (run("sleep 0.05; test -f run.tenure").status == 0) capture = load();
  }
  EXPECT_EQ(run("kill $(cat pid) && while test -f pid; do sleep 0.01; done").status, 0);
  ASSERT_EQ(capture.objects.size(), 2);
  EXPECT_EQ(capture.ending, Ending::checkpoint);
  EXPECT_FALSE(capture.counts_frames);
  EXPECT_LT(capture.objects[0].born, capture.objects[1].born);
  EXPECT_GE(capture.seconds, capture.seconds_at(capture.objects[1].born));
}

TEST_F(Saving, AFullDiskWarnsOnceAndKeepsTheLastGoodFile) {
  const Outcome outcome = launch("disk_fills_up");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "tenure: warning: cannot write the capture run.tenure: File too large\n");
  expect_run(Ending::checkpoint, 10);
  EXPECT_THAT(files(), ElementsAre("run.tenure"));
}

TEST_F(Saving, AnUnwritablePathWarnsOnce) {
  write("tenure-captures", "a file");
  run("mkdir directory; mkfifo pipe");
  for (const char* options :
       {"capture=missing/run.tenure", "capture=directory", "capture=pipe", ""}) {
    const Outcome outcome = launch("ends return", options);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.err, MatchesRegex("tenure: warning: cannot write the capture [^\n]*\n"));
  }
}

TEST_F(Saving, ByDefaultEachRunWithFramesGetsANewFileAndOneLine) {
  EXPECT_EQ(launch("has_no_frames", "").err, "");
  EXPECT_EQ(launch("ends return", "capture=off").err, "");
  EXPECT_TRUE(std::filesystem::is_empty(path("")));

  const Outcome outcome = launch("ends return", "");
  ASSERT_THAT(files(), ElementsAre(MatchesRegex("tenure-captures/game-.*\\.tenure")));
  EXPECT_EQ(outcome.err, "tenure: saved " + files()[0] + "; run leakreport to read it\n");
  run(kGame + " ends return & " + kGame + " ends return; wait");
  EXPECT_EQ(files().size(), 3);
}

TEST_F(Saving, APathMayHoldTheProcessId) {
  const Outcome outcome = launch("prints_its_id", "capture=run-%p.tenure");
  EXPECT_EQ(outcome.err, "");
  expect_run(Ending::exit, 10, "run-" + outcome.out + ".tenure");
}

TEST_F(Saving, InstancesThatShareAPathLeaveOneWholeCapture) {
  const Outcome outcome = run(
      "export TENURE_OPTIONS=capture=run.tenure:checkpoint_seconds=0.001; for i in 1 2 3 4; do " +
      kGame + " plays_levels 5 & done; wait");
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(load().ending, Ending::exit);
  EXPECT_THAT(files(), ElementsAre("run.tenure"));
}

TEST_F(Saving, TheCaptureStaysWhenTheWorkingDirectoryChanges) {
  launch("moves early");
  expect_run(Ending::exit, 15);
  run("rm run.tenure");
  launch("moves late", "");
  ASSERT_THAT(files(), ElementsAre(MatchesRegex("tenure-captures/.*")));
  expect_run(Ending::exit, 15, files()[0]);
  EXPECT_THAT(launch("moves early", "").err, HasSubstr("/elsewhere/tenure-captures/game-"));
}

TEST_F(Saving, AChildThatWorksGetsItsOwnFile) {
  launch("forks 0 abort");
  EXPECT_THAT(files(), ElementsAre("run.tenure"));
  const std::string child = launch("forks 5 abort").out;
  expect_run(Ending::exit, 10);
  expect_run(Ending::crash, 15, "run." + child + ".tenure");
  launch("forks 5 return", "");
  EXPECT_EQ(files().size(), 4);
}

TEST_F(Saving, TheProgramCanSaveAndStartByItself) {
  EXPECT_EQ(launch("saves_by_itself", "capture=off").out, "000");
  EXPECT_THAT(files(), IsEmpty());

  EXPECT_EQ(launch("saves_by_itself", "").out, "110");
  EXPECT_THAT(files(), UnorderedElementsAre("snapshot.tenure", "recording.tenure"));
  EXPECT_EQ(load("snapshot.tenure").objects.size(), 1);
  EXPECT_EQ(load("recording.tenure").pools.at(0).created, 3);
  EXPECT_EQ(load("recording.tenure").ending, Ending::exit);
}

using Contents = Captures;

TEST_F(Contents, ObjectsAreAsTheyStoodAtTheLastFrame) {
  launch("annotates");
  const Capture capture = load();
  EXPECT_EQ(capture.end, 8);
  EXPECT_EQ(capture.pools.at(0).name, "things");
  EXPECT_EQ(capture.marks.at(0).name, "boss fight");
  EXPECT_EQ(capture.marks.at(0).tick, 2);
  ASSERT_EQ(capture.objects.size(), 10);

  const capture::Object& noted =
      *std::ranges::max_element(capture.objects, {}, &capture::Object::note);
  EXPECT_EQ(capture.sites[capture.stacks[noted.stack].site].line,
            marked_line(SOURCES "/contents.cpp", "annotated"));
  EXPECT_EQ(noted.born, 2);
  EXPECT_EQ(noted.used, 5);
  EXPECT_EQ(capture.notes[noted.note].label, "grass.png");
  EXPECT_EQ(capture.notes[noted.note].bytes, 4 << 20);
  EXPECT_EQ(capture.notes[noted.note].due, 5);

  const auto kept =
      std::ranges::find_if(capture.objects, [](auto& o) { return o.has(capture::kKept); });
  ASSERT_NE(kept, capture.objects.end());
  EXPECT_EQ(capture.scopes[kept->scope].name, "level");
  EXPECT_EQ(capture.scopes[kept->scope].began, 2);
  EXPECT_EQ(capture.scopes[kept->scope].ended, 5);
}

TEST_F(Contents, AMenuDoesNotEraseTheLevelBeforeIt) {
  launch("leaves_through_a_menu");
  const auto from_the_level = [](const capture::Object& o) {
    return o.born < 990 && o.died == 1000;
  };
  EXPECT_EQ(std::ranges::count_if(load().objects, from_the_level), 990);
}

TEST_F(Contents, LabelsMarksAndScopesAreCapped) {
  launch("passes_the_caps");
  const Capture capture = load();
  EXPECT_EQ(capture.notes.at(1).label.size(), 114);  // of characters that take two bytes
  EXPECT_EQ(capture.marks.size(), 1024);
  for (const char* name : {"0", "127", "4104", "4999"}) {
    EXPECT_EQ(std::ranges::count(capture.marks, name, &capture::Mark::name), 1) << name;
  }
  EXPECT_LT(capture.scopes.size(), 300);
  EXPECT_EQ(capture.scopes[capture.objects.at(1).scope].name, "outlived");
}

TEST_F(Contents, TenTimesThePlayTakesNoMoreRoom) {
  const long memory = std::stol(launch("plays_levels 2").out);
  const std::size_t bytes = read("run.tenure").size();
  EXPECT_LE(std::stol(launch("plays_levels 20").out), memory + (32 << 10));  // a few pages vary
  EXPECT_LE(read("run.tenure").size(), bytes + bytes / 5);
}

TEST_F(Contents, AnObjectTakes32BytesOfMemoryAnd16OfTheFile) {
  EXPECT_LE(std::stod(launch("holds_a_million").out), 32);
  EXPECT_EQ(load().objects.size(), 1'000'000);
  EXPECT_LE(read("run.tenure").size(), 16'000'000);
}

using Options = Captures;

TEST_F(Options, HelpListsThemAll) {
  const Outcome outcome = launch("has_no_frames", "help=1");
  EXPECT_EQ(outcome.status, 0);
  for (const char* name : {"capture", "checkpoint_seconds", "halt_on_error", "help"}) {
    EXPECT_THAT(outcome.err, HasSubstr(std::string("\n  ") + name + " ("));
  }
}

TEST_F(Options, TheSyntaxIsTheSanitizers) {
  launch("has_no_frames", ":capture=first, halt_on_error=false\tcapture='a b:c' help=no:");
  EXPECT_THAT(files(), ElementsAre("a b:c"));
}

TEST_F(Options, TheColonOfADriveEndsNoPath) {
  launch("has_no_frames", "capture=C:\\run:help=0");
  EXPECT_THAT(files(), ElementsAre("C:\\run"));
}

TEST_F(Options, AMistakeStopsTheProgramAndIsNamed) {
  const std::pair<const char*, const char*> mistakes[] = {
      {"capture=x:captrue=y", "unknown option \"captrue\""},
      {"halt_on_error=maybe", "bad value \"maybe\" for halt_on_error"},
      {"checkpoint_seconds=-1", "bad value \"-1\" for checkpoint_seconds"},
      {"checkpoint_seconds=nan", "bad value \"nan\" for checkpoint_seconds"},
      {"checkpoint_seconds=5s", "bad value \"5s\" for checkpoint_seconds"},
      {"capture=", "bad value \"\" for capture"},
      {"capture='x", "capture has no closing quote"},
      {"help", "help needs \"=\""}};
  for (const auto& [options, message] : mistakes) {
    const Outcome outcome = launch("ends return", options);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(std::string("tenure: ERROR: TENURE_OPTIONS: ") + message));
  }
  EXPECT_THAT(files(), IsEmpty());
}

}  // namespace
}  // namespace tenure::test
