// Runs programs.cpp, plainly and under the sanitizers.
#include <nlohmann/json.hpp>

#include "support/sandbox.hpp"

namespace tenure::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class Foreign : public Sandbox {
 protected:
  Outcome program(const std::string& build_and_name) const {
    return run(shell_word(PROGRAMS) + "/foreign_" + build_and_name);
  }
  nlohmann::json report(const std::string& name) const {
    EXPECT_EQ(
        run("TENURE_OPTIONS=capture=run.tenure " + shell_word(PROGRAMS) + "/foreign_plain " + name)
            .status,
        0);
    return nlohmann::json::parse(run("leakreport run.tenure --format json").out);
  }
  static testing::Matcher<std::string> names(const std::string& marker) {
    return HasSubstr(marked_place(SOURCE, marker));
  }
  static testing::Matcher<std::string> reports(const std::string& kind) {
    return testing::StartsWith("tenure: ERROR: " + kind + " in pool");
  }
};

TEST_F(Foreign, BadFreesAreViolations) {
  for (const std::string build : {"plain ", "address "}) {
    const auto both_lines = AllOf(names("allocation"), names("free"));
    EXPECT_THAT(
        program(build + "double_free").err,
        AllOf(reports("double-free"), both_lines, names("first free"), names("second free")));
    EXPECT_THAT(program(build + "foreign_block").err,
                AllOf(reports("foreign-block"), names("free")));
    EXPECT_THAT(program(build + "wrong_size").err,
                AllOf(reports("size-mismatch"), both_lines, HasSubstr("of 9 bytes")));
    EXPECT_THAT(program(build + "wrong_alignment").err, reports("size-mismatch"));
  }
}

TEST_F(Foreign, GuardBytesAreCheckedOnFreeAndRelease) {
  for (const std::string how : {"10", "25", "-1", "10 release"}) {
    EXPECT_THAT(program("plain overflow " + how).err,
                AllOf(reports("block-overflow"), names("allocation")));
  }
  EXPECT_EQ(program("plain overflow 9").status, 0);
}

TEST_F(Foreign, AddressSanitizerSeesInsideArenas) {
  for (const std::string offset : {"10", "-1"}) {
    EXPECT_THAT(program("address overflow " + offset).err,
                AllOf(HasSubstr("use-after-poison"), names("overflow"), names("allocation"),
                      HasSubstr("offset " + offset + " of a block of 10 bytes")));
  }
  EXPECT_THAT(program("address use_after_free").err,
              AllOf(names("use after free"), names("early free"), HasSubstr("which was freed")));
  EXPECT_THAT(program("address poisoned_slot").err, names("dead slot"));
  EXPECT_THAT(program("address lost_block").err, HasSubstr("LeakSanitizer: detected"));
}

TEST_F(Foreign, CorrectProgramsAreSilent) {
  for (const std::string name :
       {"address bulk_free", "address scarce_upstream", "address overflow 9", "address threads",
        "thread threads", "plain threads", "address careless_c_calls"}) {
    const Outcome outcome = program(name);
    EXPECT_EQ(outcome.status, 0) << name;
    EXPECT_EQ(outcome.err, "") << name;
  }
}

TEST_F(Foreign, AHandWrittenPoolGetsTheLeaseChecks) {
  const auto lines =
      AllOf(names("misuse"), names("lease"), names("creation"), HasSubstr("id 71 \"hero\""));
  EXPECT_THAT(program("plain under_lease move 71").err,
              AllOf(reports("relocation-under-lease"), lines));
  EXPECT_THAT(program("plain under_lease destroy 71").err,
              AllOf(reports("destroy-under-lease"), lines));
}

TEST_F(Foreign, ALeaseOnAnIdOlderThanTheTrackerCounts) {
  EXPECT_THAT(program("plain under_lease move 5").err,
              AllOf(reports("relocation-under-lease"), names("lease")));
}

TEST_F(Foreign, ClosingUnderALeaseCannotGoOn) {
  const Outcome outcome = run("TENURE_OPTIONS=halt_on_error=0 " + shell_word(PROGRAMS) +
                              "/foreign_plain closed_under_lease");
  EXPECT_EQ(outcome.status, 134);
  EXPECT_THAT(outcome.err, AllOf(reports("destroy-under-lease"), names("open lease")));
}

TEST_F(Foreign, CFilesMustAgreeOnTheMode) {
  const Outcome outcome = program("mixed");
  EXPECT_EQ(outcome.status, 134);
  EXPECT_THAT(outcome.err, HasSubstr("TENURE_DEBUG"));
}

TEST_F(Foreign, ResidentsAreNoFindings) {
  EXPECT_EQ(report("resident")["findings"].size(), 3);
  EXPECT_EQ(report("resident yes")["findings"].size(), 0);
}

TEST_F(Foreign, OperatorNewItselfCanBeTracked) {
  EXPECT_GE(report("tracked_new")["pools"][0]["created"], 30000);
}

TEST_F(Foreign, AForgottenSharedPointerIsBlamedOnTheUsersLine) {
  const nlohmann::json findings = report("forgotten_pointer")["findings"];
  EXPECT_EQ(findings.at(0)["verdict"], "leak");
  EXPECT_THAT(findings[0]["evidence"], ElementsAre("growing", "outlier"));
  EXPECT_EQ(findings[0]["count"], 100);
  EXPECT_EQ(findings[0]["site"]["line"], marked_line(SOURCE, "shared"));
  for (std::size_t i = 1; i < findings.size(); ++i) EXPECT_EQ(findings[i]["verdict"], "suspect");
}

TEST_F(Foreign, IdsAreIdleOnlyIfUsesAreToldAndAnUnknownOneIsCounted) {
  nlohmann::json json = report("ids");
  EXPECT_EQ(json["pools"][0]["unknown_ids"], 1);
  EXPECT_THAT(json["findings"].at(0)["evidence"], ElementsAre("growing"));
  EXPECT_EQ(json["findings"][0]["bytes"], 5000);
  EXPECT_EQ(json["findings"][0]["examples"][0]["label"], "first");
  json = report("ids used");
  EXPECT_EQ(json["findings"].at(0)["verdict"], "leak");
  EXPECT_EQ(json["findings"][0]["site"]["line"], marked_line(SOURCE, "id"));
}

}  // namespace
}  // namespace tenure::test
