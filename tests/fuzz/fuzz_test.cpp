#include <gmock/gmock.h>

#include <cstdint>
#include <set>
#include <tenure/fuzz.hpp>
#include <tenure/pool.hpp>

#include "support/sandbox.hpp"

namespace tenure::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

TEST(Input, NumbersReachBothEndsOfTheirRangeAndNoFurther) {
  std::set<int> seen;
  for (unsigned value = 0; value < 256; ++value) {
    const auto byte = static_cast<std::uint8_t>(value);
    seen.insert(fuzz::Input(&byte, 1).number("n", -2, 1));
  }
  EXPECT_THAT(seen, ElementsAre(-2, -1, 0, 1));

  const std::vector<std::uint8_t> ones(8, 0xff);
  fuzz::Input input(ones.data(), ones.size());
  EXPECT_EQ(input.number("n", INT64_MIN, INT64_MAX), INT64_MAX);
  EXPECT_TRUE(input.empty());
  EXPECT_EQ(input.number("n", 5, 9), 5);
}

TEST(Handles, AnyIsLiveDeadOrNull) {
  const std::uint8_t bytes[] = {0, 1, 2};
  fuzz::Input input(bytes, sizeof bytes);
  Pool<int> pool{"pool"};
  fuzz::Handles handles(input, "handle", pool);
  EXPECT_FALSE(handles.live());
  const Handle<int> dead = pool.create(1);
  EXPECT_EQ(handles.live(), dead);
  pool.destroy(dead);
  const Handle<int> live = pool.create(2);
  EXPECT_EQ(handles.live(), live);
  EXPECT_THAT((std::vector{handles.any(), handles.any(), handles.any()}),
              UnorderedElementsAre(live, dead, Handle<int>()));
}

using Corpus = Sandbox;

// Were the format to change, the capture target would otherwise fuzz nothing but refusals.
TEST_F(Corpus, CapturesAreReadable) {
  const Outcome outcome = run("leakreport " + shell_word(CORPUS "/capture"));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("LEAK"));
}

class Planted : public Sandbox {
 protected:
  void SetUp() override {
    if (std::string_view(PLANTED_FUZZER).empty()) GTEST_SKIP() << "libFuzzer needs clang++";
  }

  Outcome fuzz(const std::string& bug, const std::string& arguments) const {
    return run("PLANTED=" + bug + " " + shell_word(PLANTED_FUZZER) + " -seed=1 " + arguments);
  }

  // The fuzzer must fail, and the file that it leaves must fail in the same way.
  void expect_found(const std::string& bug, const testing::Matcher<std::string>& report) const {
    for (const char* arguments : {"-runs=1000000 -exact_artifact_path=reproducer", "reproducer"}) {
      const Outcome outcome = fuzz(bug, arguments);
      EXPECT_NE(outcome.status, 0);
      EXPECT_THAT(outcome.err, AllOf(report, HasSubstr("this input made these calls:\n")));
      ASSERT_NE(read("reproducer"), "");
    }
  }
};

TEST_F(Planted, NothingIsFoundInACorrectSystem) {
  const Outcome outcome = fuzz("none", "-runs=2000");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST_F(Planted, AViolationLeavesAReproducer) {
  expect_found("violation", AllOf(HasSubstr("double-destroy in pool \"doors\""),
                                  HasSubstr(marked_place(PLANTED_SOURCE, "demolish")),
                                  ContainsRegex("  demolish\\(door=dead [0-9]+:[0-9]+\\)\n[^ ]")));
}

TEST_F(Planted, AViolationFailsEvenIfToldToGoOn) {
  expect_found("violation TENURE_OPTIONS=halt_on_error=0", HasSubstr("double-destroy"));
}

TEST_F(Planted, AnAddressFaultLeavesAReproducer) {
  expect_found("escape", AllOf(HasSubstr("SUMMARY: AddressSanitizer: use-after-poison"),
                               HasSubstr(marked_place(PLANTED_SOURCE, "dry")),
                               HasSubstr("is in pool \"doors\""), HasSubstr("  dry()\n")));
}

TEST_F(Planted, UndefinedBehaviourLeavesAReproducer) {
  expect_found("undefined", AllOf(HasSubstr("division by zero"), HasSubstr(", colour=-2)\n")));
}

TEST_F(Planted, ABrokenInvariantLeavesAReproducer) {
  expect_found("invariant", AllOf(HasSubstr("disproved: no door is red"),
                                  ContainsRegex("  paint\\(door=live [0-9:]+, colour=-2\\)\n")));
}

}  // namespace
}  // namespace tenure::test
