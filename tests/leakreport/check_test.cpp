// Exit statuses, baselines and suppressions.
#include "fixture.hpp"

namespace tenure::test {
namespace {

class Check : public Leakreport {
 protected:
  int status(const std::string& parts, const std::string& flags = "") const {
    play(parts);
    return leakreport("check run.tenure " + flags).status;
  }
  int suppressed(const std::string& lines) const {
    write("known.supp", lines);
    return leakreport("check run.tenure --suppressions known.supp").status;
  }
};

TEST_F(Check, FailsOnALeakAViolationOrACrash) {
  EXPECT_EQ(status("1000 cursor assets=5"), 0);
  EXPECT_EQ(status("1000 cursor twice"), 1);
  EXPECT_EQ(status("1000 cursor crash=900"), 1);
  EXPECT_EQ(status("1000 score"), 1);
  EXPECT_EQ(leakreport("run.tenure").status, 0);
}

TEST_F(Check, AShortCapturePassesNothingButCanStillFail) {
  EXPECT_EQ(status("50 twice"), 1);
  EXPECT_EQ(status("50 score"), 2);
  expect_refusal("check run.tenure", "too short to judge");
  EXPECT_THAT(leakreport("run.tenure").out, HasSubstr("too short to judge"));
  EXPECT_EQ(status("50 score", "--min-ticks 40"), 1);
}

TEST_F(Check, FlagsChooseWhatFails) {
  EXPECT_EQ(status("1000 assets", "--fail-on suspect"), 1);
  EXPECT_EQ(status("1000 score", "--fail-on violation"), 0);
  EXPECT_EQ(status("1000 twice", "--fail-on crash"), 0);
  EXPECT_EQ(status("1000 score sparks", "--pool sparks"), 0);
  EXPECT_EQ(status("1000 score sparks", "--pool 'tex*'"), 1);
  EXPECT_EQ(status("1000 score", "--growth-share 2"), 0);
  expect_refusal("check run.tenure --pool texturse", "no pool matches");
}

TEST_F(Check, ABaselineFailsOnlyOnWhatIsNewOrWorse) {
  play("1000 score=10 twice=2");
  leakreport("run.tenure -o known.json");
  const std::string flags = "--baseline known.json";
  EXPECT_EQ(status("1000 score=8 twice=3", flags), 0);
  EXPECT_EQ(status("5000 score=10", flags), 0);
  EXPECT_EQ(status("1000 score=5", flags), 1);
  EXPECT_EQ(status("1000 score=10 tree", flags), 1);
  EXPECT_EQ(status("1000 score=10 twice=50", flags), 1);
}

TEST_F(Check, TwoCreationsInOneFunctionStayApartWhicheverARunReaches) {
  play("1000 voices=2", "second.tenure");
  leakreport("second.tenure -o known.json");
  EXPECT_EQ(status("1000 voices=1", "--baseline known.json"), 1);
  EXPECT_THAT(json("run.tenure second.tenure")["findings"], SizeIs(2));
  play("1000 voices=3");
  const Json report = json("run.tenure --baseline known.json");
  EXPECT_LT(report["findings"].at(0)["site"]["line"], report["known"].at(0)["site"]["line"]);
}

TEST_F(Check, WhatIsLeftOutIsNotCalledFixed) {
  play("1000 score voices");
  leakreport("run.tenure -o known.json");
  write("known.supp", "leak:draw_score");
  EXPECT_THAT(json("run.tenure --baseline known.json --pool voices")["fixed"], IsEmpty());
  EXPECT_THAT(json("run.tenure --baseline known.json --suppressions known.supp")["fixed"],
              IsEmpty());
}

TEST_F(Check, AComparedReportIsItselfABaseline) {
  play("1000 score");
  leakreport("run.tenure -o known.json");
  play("1000 score tree");
  leakreport("run.tenure --baseline known.json -o known.json");
  EXPECT_EQ(status("1000 score tree", "--baseline known.json"), 0);
}

TEST_F(Check, ABaselineMayBeSavedOnWindowsButNotDamaged) {
  play("1000 score");
  run(R"((printf '\357\273\277\r\n// known\r\n'; leakreport run.tenure --format json | sed 's/$/ \r/') >known.json)");
  EXPECT_EQ(leakreport("check run.tenure --baseline known.json").status, 0);
  write("known.json", "{\n\"schema\": 1,\noops");
  expect_refusal("check run.tenure --baseline known.json", "line 3");
  write("known.json", "{\"schema\": 2}");
  expect_refusal("check run.tenure --baseline known.json", "schema is 2");
  expect_refusal("check run.tenure --baseline none.json", "none.json: No such file");
}

TEST_F(Check, SuppressionsMatchAsLeakSanitizersDo) {
  play("1000 score");
  for (const std::string pattern : {"draw_score", "^make_texture$", "draw*(int, int)$",
                                    "subject.cpp", "/subject$", "^textures$"}) {
    EXPECT_EQ(suppressed("leak:" + pattern), 0) << pattern;
  }
  for (const std::string pattern : {"draw_cursor", "^score", "make_tex$", "draw_sc?re", "[d]raw"}) {
    EXPECT_EQ(suppressed("leak:" + pattern), 1) << pattern;
  }
}

TEST_F(Check, ASuppressionMayNameAFileAsTheReportDoes) {
  play("1000 score");
  write("known.supp", "leak:^subject.cpp$");
  const std::string words = "leakreport check " + shell_word(path("run.tenure").string()) +
                            " --suppressions " + shell_word(path("known.supp").string());
  EXPECT_EQ(run(words).status, 1);
  EXPECT_EQ(run("cd \"$(dirname " + shell_word(SUBJECT_SOURCE) + ")\" && " + words).status, 0);
}

TEST_F(Check, SuppressionsAreCountedAndReadAsPeopleSaveThem) {
  play("1000 score=10");
  EXPECT_EQ(suppressed("\xef\xbb\xbf# known\r\n\r\n  Leak : draw_score \t\r\nleak:gone\r\n"), 0);
  EXPECT_THAT(leakreport("run.tenure --suppressions known.supp").out,
              AllOf(HasSubstr("1 finding (100 objects, 97.7 KiB) by known.supp:3"),
                    HasSubstr("unused suppression: known.supp:4 leak:gone")));
  for (const std::string bad : {"draw_score", "race:draw_score", "leak:"}) {
    write("known.supp", "# fine\n" + bad);
    expect_refusal("run.tenure --suppressions known.supp", "known.supp:2");
  }
}

TEST_F(Check, MissingSymbolsGiveAnErrorAndAMovedBinaryServes) {
  play("1000 score");
  leakreport("run.tenure -o known.json");
  write("known.supp", "leak:draw_score");
  run("mkdir moved && mv subject moved");
  EXPECT_EQ(json()["findings"][0]["site"]["line"], line("wrapper"));
  for (const std::string flags : {" --baseline known.json", " --suppressions known.supp"}) {
    expect_refusal("check run.tenure" + flags, "need symbols");
    EXPECT_EQ(leakreport("check run.tenure --binaries moved" + flags).status, 0);
    EXPECT_EQ(leakreport("check run.tenure --binaries moved/subject" + flags).status, 0);
  }
}

}  // namespace
}  // namespace tenure::test
