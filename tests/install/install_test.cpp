// A project of someone else's, built on an install that has been moved.
#include "support/sandbox.hpp"

namespace tenure::test {
namespace {

using testing::HasSubstr;

class Install : public Sandbox {
 protected:
  void SetUp() override {
    ASSERT_EQ(
        run("cmake --install " + shell_word(BUILD_DIR) +
            " --prefix first && mv first moved && cp -r " + shell_word(CONSUMERS) + "/*consumer .")
            .status,
        0);
  }

  void build(const std::string& project, const std::string& type) const {
    const Outcome built = run("cmake -S " + project +
                              " -B out -DCMAKE_PREFIX_PATH=$PWD/moved -DCMAKE_BUILD_TYPE=" + type +
                              " && cmake --build out");
    ASSERT_EQ(built.status, 0) << built.out << built.err;
  }

  void compile(const std::string& command, const std::string& package) const {
    const Outcome outcome =
        run("export PKG_CONFIG_PATH=$(dirname $(find $PWD/moved -name tenure.pc)); " + command +
            " -std=c++20 -g -o game $(pkg-config --cflags --libs " + package + ")");
    ASSERT_EQ(outcome.status, 0) << outcome.err;
  }

  Outcome play_and_check(const std::string& program, const std::string& flags = "") const {
    return run("rm -rf tenure-captures; " + program + " && moved/bin/leakreport check " + flags);
  }
};

TEST_F(Install, FindPackageTracksInTheDebugConfigurationOnly) {
  for (const std::string type : {"Debug", "Release"}) {
    build("consumer", type);
    EXPECT_EQ(play_and_check("out/consumer").status, type == "Debug" ? 1 : 2);
    EXPECT_EQ(run("ldd out/consumer | grep -q tenure").status, type == "Debug" ? 0 : 1);
  }
}

TEST_F(Install, AProjectInCNeedsNoCpp) {
  build("c_consumer", "Release");
  EXPECT_EQ(run("out/consumer && ! test -e tenure-captures").status, 0);
  build("c_consumer", "Debug");
  EXPECT_THAT(play_and_check("out/consumer", "--format json").out,
              testing::ContainsRegex(
                  R"("leak".*outlived-scope.*"count":5,"bytes":500.*consumer.c.*"music")"));
}

TEST_F(Install, TheReadmeShowsTheFirstExampleAndItsReport) {
  run("cp -r " + shell_word(CONSUMERS) + "/../../README.md " + shell_word(CONSUMERS) +
      "/../../examples .");
  compile("g++ examples/first.cpp", "tenure-debug");
  const std::string report = play_and_check("./game").out;
  EXPECT_THAT(read("README.md"), HasSubstr(read("examples/first.cpp")));
  EXPECT_THAT(read("README.md"), HasSubstr(report.substr(report.find("  Unused"))));
}

TEST_F(Install, PkgConfigGivesTheHeadersAlone) {
  compile("g++ consumer/consumer.cpp", "tenure");
  EXPECT_EQ(run("./game && ! test -e tenure-captures").status, 0);
}

TEST_F(Install, FingerprintsSurviveAnEditAMoveAndAnotherCompiler) {
  compile("g++ -O0 consumer/consumer.cpp", "tenure-debug");
  EXPECT_EQ(play_and_check("./game", "-o known.json").status, 1);
  EXPECT_EQ(run(R"(grep -o '"fingerprint":"[0-9a-f]*"' known.json | sort -u | wc -l)").out, "4\n");

  run(R"(mkdir elsewhere; sed 's|^ *//.*|\n\n\n|' consumer/consumer.cpp >elsewhere/consumer.cpp)");
  for (const std::string compiler : {"clang++ -O0", "clang++ -O2", "g++ -O2"}) {
    compile(compiler + " $PWD/elsewhere/consumer.cpp", "tenure-debug");
    const Outcome outcome = play_and_check("./game", "--baseline known.json");
    EXPECT_EQ(outcome.status, 0) << compiler << outcome.out << outcome.err;
    EXPECT_THAT(outcome.out, HasSubstr("4 as before"));
  }
}

}  // namespace
}  // namespace tenure::test
