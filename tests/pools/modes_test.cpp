// Whole programs, built with debug on and off, and without exceptions and RTTI.
#include "support/sandbox.hpp"

namespace tenure::test {
namespace {

using testing::HasSubstr;

class Modes : public Sandbox {
 protected:
  // What a part of the trace program prints, which must be the same in both modes.
  std::string trace(const std::string& part) const {
    const Outcome release = run(shell_word(PROGRAMS "/trace_release") + " " + part);
    const Outcome debug = run(shell_word(PROGRAMS "/trace_debug") + " " + part);
    EXPECT_EQ(release.status, 0);
    EXPECT_EQ(debug.status, 0);
    EXPECT_EQ(release.err + debug.err, "");
    EXPECT_TRUE(release.out == debug.out);
    return release.out;
  }
};

TEST_F(Modes, GiveTheSameHandlesAndOrder) {
  EXPECT_THAT(trace("unseeded"), HasSubstr("visited"));
  EXPECT_THAT(trace("other_containers"), HasSubstr("loaded"));
}

TEST_F(Modes, SeededPoolsAgreeWhateverTheProcessHasDone) {
  const std::string alone = trace("seeded 0");
  EXPECT_THAT(alone, HasSubstr("visited"));
  EXPECT_TRUE(alone == trace("seeded 5"));
}

TEST_F(Modes, GlobalPoolsWorkBeforeMainAndDieAfterIt) {
  EXPECT_EQ(trace("globals"),
            "main sees early, growing and early, fixed\n"
            "destructed early, concurrent\n"
            "destructed early, shared\n"
            "destructed early, columns\n"
            "destructed early, dense\n"
            "destructed early, fixed\n"
            "destructed early, growing\n"
            "after the pools: not found\n");
}

TEST_F(Modes, ExitUnderALeaseIsNoViolation) {
  EXPECT_THAT(trace("exit_under_lease"), HasSubstr("destructed early, growing"));
}

TEST_F(Modes, AProgramThatMixesThemStopsAtStartUp) {
  const Outcome mixed = run(shell_word(PROGRAMS "/mixed"));
  EXPECT_NE(mixed.status, 0);
  EXPECT_THAT(mixed.err, HasSubstr("TENURE_DEBUG"));
  EXPECT_EQ(mixed.out, "");
}

}  // namespace
}  // namespace tenure::test
