// What a report says, as JSON and as text.
#include <algorithm>
#include <sstream>

#include "fixture.hpp"

namespace tenure::test {
namespace {

using Findings = Leakreport;

TEST_F(Findings, ALeakHasItsSiteCallerLabelsAndAges) {
  play("1000 score=10 cursor assets=5");
  const Json report = json();
  EXPECT_EQ(report["schema"], 1);
  EXPECT_EQ(report["captures"][0]["program"], "subject");
  EXPECT_EQ(report["captures"][0]["frames"], 1000);
  EXPECT_EQ(report["captures"][0]["ended"], "exit");
  EXPECT_EQ(report["pools"][0],
            (Json{{"name", "textures"}, {"created", 1105}, {"peak", 106}, {"unknown_ids", 0}}));
  ASSERT_THAT(report["findings"], SizeIs(2));

  const Json& leak = report["findings"][0];
  EXPECT_EQ(leak["verdict"], "leak");
  EXPECT_THAT(leak["evidence"], ElementsAre("idle", "growing"));
  EXPECT_EQ(leak["count"], 100);
  EXPECT_EQ(leak["bytes"], 100'000);
  EXPECT_EQ(
      leak["site"],
      (Json{{"file", SUBJECT_SOURCE}, {"line", line("wrapper")}, {"function", "make_texture"}}));
  EXPECT_EQ(leak["stack"][0]["line"], line("score"));
  EXPECT_EQ(leak["stack"].back()["function"], "main");
  EXPECT_THAT(leak["stack"].dump(), AllOf(Not(HasSubstr("std::")), Not(HasSubstr("tenure::"))));
  EXPECT_EQ(leak["examples"][0]["label"], "score 0");
  EXPECT_EQ(leak["examples"][0]["age_frames"], 1000);
  EXPECT_EQ(leak["examples"][1]["idle_frames"], 990);

  const Json& assets = report["findings"][1];
  EXPECT_EQ(assets["verdict"], "suspect");
  EXPECT_THAT(assets["evidence"], ElementsAre("idle"));
  EXPECT_EQ(assets["bytes"], 5 * 8);
  EXPECT_EQ(assets["stack"][0]["line"], line("assets"));
}

TEST_F(Findings, AnyDepthOfRecursionIsOneFinding) {
  play("1000 tree");
  const Json findings = json()["findings"];
  ASSERT_THAT(findings, SizeIs(1));
  EXPECT_GE(findings[0]["count"], 990);
}

TEST_F(Findings, FunctionsOnOneLineStayApart) {
  play("1000 kind=1 kind=2");
  EXPECT_THAT(json()["findings"], SizeIs(2));
  EXPECT_THAT(json("run.tenure run.tenure")["findings"], SizeIs(2));
}

TEST_F(Findings, KeptAndResidentObjectsAreLeftAlone) {
  play("1000 kept");
  EXPECT_THAT(json()["findings"], IsEmpty());
}

TEST_F(Findings, OverdueIsALeakEvenInAShortRunButNotWithinAFewFrames) {
  play("100 overdue=20");
  EXPECT_EQ(json()["findings"][0]["verdict"], "leak");
  EXPECT_THAT(json()["findings"][0]["evidence"], ElementsAre("overdue"));
  EXPECT_THAT(json("run.tenure --overdue-frames 90")["findings"], IsEmpty());
  play("1000 overdue=995");
  EXPECT_THAT(json()["findings"], IsEmpty());
}

TEST_F(Findings, OutlivingOneScopeIsOnlySuspect) {
  play("1000 scope");
  EXPECT_EQ(json()["findings"][0]["verdict"], "suspect");
  EXPECT_THAT(json()["findings"][0]["evidence"], ElementsAre("idle", "outlived-scope"));
}

TEST_F(Findings, WhatDiedWithOneLevelIsExpectedToDieWithTheNext) {
  play("3000 levels=300");
  EXPECT_EQ(json()["findings"].at(0)["verdict"], "suspect");
}

TEST_F(Findings, TheWayOutHidesNothing) {
  for (const std::string parts : {"1200 menu=1000", "1000 score=10 save=960"}) {
    play(parts);
    EXPECT_EQ(json()["findings"].at(0)["verdict"], "leak") << parts;
  }
}

TEST_F(Findings, WarningsNameLongLeasesAndPoolsThatWillRunOut) {
  play("1000 lease=500 voices=3 sparks");
  EXPECT_THAT(json()["warnings"].dump(),
              AllOf(HasSubstr(marked_place(SUBJECT_SOURCE, "long lease")),
                    HasSubstr("will be full, with 4,000 objects, in 999 frames"),
                    HasSubstr("will wear out its 65,520 handles in 64,")));
  play("1000 lease=3 cursor assets=100");
  EXPECT_THAT(json()["warnings"], IsEmpty());
}

TEST_F(Findings, ViolationsAreCountedAndTold) {
  play("1000 twice=3");
  const Json violation = json()["violations"].at(0);
  EXPECT_EQ(violation["kind"], "double-destroy");
  EXPECT_EQ(violation["pool"], "voices");
  EXPECT_EQ(violation["count"], 3);
  EXPECT_THAT(leakreport("run.tenure").out,
              HasSubstr(marked_place(SUBJECT_SOURCE, "second destroy")));
}

TEST_F(Findings, TextPutsTheWorstFirstAndFitsItsWidth) {
  play("1000 assets=5000 score=10 twice sparks");
  for (const int columns : {50, 80, 120}) {
    const std::string text =
        run("COLUMNS=" + std::to_string(columns) + " leakreport run.tenure").out;
    EXPECT_LT(text.find("VIOLATION"), text.find("LEAK  100 textures"));
    EXPECT_LT(text.find("LEAK  100 textures"), text.find("SUSPECT  5,000 textures"));
    EXPECT_THAT(text,
                AllOf(HasSubstr(marked_place(SUBJECT_SOURCE, "score")), HasSubstr("\"score 10\"")));
    std::istringstream lines(text);
    for (std::string row; std::getline(lines, row);) {
      EXPECT_LE(std::ranges::count_if(row, [](char c) { return (c & 0xc0) != 0x80; }), columns)
          << row;
    }
  }
}

TEST_F(Findings, ColourIsOnlyForATerminalThatWantsIt) {
  play("1000 score");
  const std::string in_terminal = "TERM=xterm script -qec 'leakreport run.tenure' /dev/null";
  EXPECT_THAT(run("NO_COLOR= " + in_terminal).out, HasSubstr("\x1b[31mLEAK"));
  EXPECT_THAT(run("NO_COLOR=1 " + in_terminal).out,
              AllOf(HasSubstr("LEAK"), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(leakreport("run.tenure").out, Not(HasSubstr("\x1b")));
}

TEST_F(Findings, ManyCapturesMergeAndABadOneLosesNothing) {
  run("mkdir soak");
  play("1000 score=10", "soak/1.tenure");
  play("1000 cursor", "soak/2.tenure");
  play("1000 score=5", "soak/3.tenure");
  write("soak/0.tenure", "junk");
  const Json report = json("soak");
  EXPECT_THAT(report["captures"], SizeIs(3));
  EXPECT_EQ(report["pools"][0]["created"], 1300);
  ASSERT_THAT(report["findings"], SizeIs(1));
  EXPECT_EQ(report["findings"][0]["runs"], 2);
  EXPECT_EQ(report["findings"][0]["capture"], 2);
  EXPECT_THAT(leakreport("soak").out, HasSubstr("in 2 of 3 runs"));
  expect_refusal("soak", "soak/0.tenure: not a tenure capture");
}

TEST_F(Findings, DiffOfTwoCapturesSaysWhatIsNewWorseAndFixed) {
  play("1000 score=10 tree assets", "old.tenure");
  play("1000 score=2 voices=3 assets", "new.tenure");
  const Json diff = json("diff old.tenure new.tenure");
  std::vector<std::string> changes;
  for (const Json& finding : diff["findings"]) changes.push_back(finding["change"]);
  EXPECT_THAT(changes, ElementsAre("worse", "new", "new"));
  EXPECT_EQ(diff["findings"][0]["previous_count"], 100);
  EXPECT_THAT(diff["known"], SizeIs(1));
  EXPECT_THAT(diff["fixed"].at(0)["stack"].dump(), HasSubstr("build_tree"));
}

TEST_F(Findings, DiffBetweenMarksCountsWhatWasCreatedThere) {
  play("1000 score=10 cursor assets=5");
  const auto counts = [&](const std::string& marks) {
    const Json diff = json("diff run.tenure " + marks);
    std::vector<int> all;
    for (const Json& finding : diff["findings"]) all.push_back(finding["count"]);
    return all;
  };
  EXPECT_THAT(counts("--from day --to night"), ElementsAre(25, 5));
  EXPECT_THAT(counts("--from night --to day"), ElementsAre(25));
  EXPECT_THAT(counts("--from night --to 'night#2'"), ElementsAre(50));
  EXPECT_THAT(counts("--from 'day#2'"), ElementsAre(50));
  expect_refusal("diff run.tenure --from dusk",
                 R"(no mark "dusk"; the capture has "day", "night")");
}

}  // namespace
}  // namespace tenure::test
