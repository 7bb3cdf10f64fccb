// Projects of someone else's, which take tenure in each of the usual ways, leak, and get a report.
#include "support/sandbox.hpp"

namespace tenure::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

// The sandbox has a copy of each project in this folder.
class Outside : public Sandbox {
 protected:
  Outside() { must("cp -r " + shell_word(SOURCE_DIR) + "/tests/install/*/ ."); }

  // Returns what the command printed. Git can reach nothing but files.
  std::string must(const std::string& command) const {
    const Outcome outcome = attempt(command);
    EXPECT_EQ(outcome.status, 0) << command << '\n' << outcome.out << outcome.err;
    return outcome.out + outcome.err;
  }
  Outcome attempt(const std::string& command) const {
    return run("export GIT_ALLOW_PROTOCOL=file GIT_CONFIG_GLOBAL=$PWD/gitconfig " +
               ("CMAKE_BUILD_PARALLEL_LEVEL=2 CXX=" + shell_word(COMPILER)) + "; " + command);
  }

  void install() const {
    must("cmake --install " + shell_word(BUILD_DIR) + " --prefix first && mv first moved");
  }

  // These two use the install in moved/.
  void build(const std::string& project, const std::string& type) const {
    must("cmake -S " + project + " -B out -DCMAKE_PREFIX_PATH=$PWD/moved -DCMAKE_BUILD_TYPE=" +
         type + " && cmake --build out");
  }
  void compile(const std::string& command, const std::string& package) const {
    must("export PKG_CONFIG_PATH=$(dirname $(find $PWD/moved -name tenure.pc)); " + command +
         " -std=c++20 -g -o game $(pkg-config --cflags --libs " + package + ")");
  }

  // With the install's own leakreport, if it has one.
  Outcome play_and_check(const std::string& program, const std::string& flags = "") const {
    return run("rm -rf tenure-captures; " + program + " && PATH=moved/bin:$PATH leakreport check " +
               flags);
  }

  // These two are for builds of consumer.cpp.
  void expect_report(const std::string& program) const {
    const Outcome outcome = play_and_check(program);
    EXPECT_EQ(outcome.status, 1) << outcome.err;
    EXPECT_THAT(outcome.out, ContainsRegex("4 leaks.*consumer.cpp:10 .*from .*consumer.cpp:29"));
  }
  void expect_no_tracker(const std::string& program) const {
    must("rm -rf tenure-captures; " + program + " && ! test -e tenure-captures");
    EXPECT_THAT(must("ldd " + program + " && nm " + program),
                Not(ContainsRegex("libtenure|absl|start_runtime")));
  }
};

class Install : public Outside {
 protected:
  Install() { install(); }
};

TEST_F(Install, FindPackageTracksInTheDebugConfigurationOnly) {
  must("cmake -S consumer -B out -G 'Ninja Multi-Config' -DCMAKE_PREFIX_PATH=$PWD/moved");
  must("cmake --build out --config Debug && cmake --build out --config Release");
  expect_report("out/Debug/consumer");
  expect_no_tracker("out/Release/consumer");
}

TEST_F(Install, AProjectInCNeedsNoCpp) {
  build("c_consumer", "Release");
  must("out/consumer && ! test -e tenure-captures");
  build("c_consumer", "Debug");
  EXPECT_THAT(
      play_and_check("out/consumer", "--format json").out,
      ContainsRegex(R"("leak".*outlived-scope.*"count":5,"bytes":500.*consumer.c.*"music")"));
}

TEST_F(Install, AReloadedPluginSharesItsHostsTracker) {
  build("plugins", "Debug");
  const Outcome outcome =
      play_and_check("cp out/lib*.so . && out/host libold.so libnew.so", "--binaries out");
  EXPECT_EQ(outcome.status, 1) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("600 frames. 2 leaks"));
  for (const std::string function : {"spawn_old", "spawn_new"}) {
    EXPECT_THAT(outcome.out, ContainsRegex("plugin.cpp:8 +" + function +
                                           "\n.*plugin.cpp:14 +update\n.*host.cpp:16 +main"));
  }
  EXPECT_THAT(must("leakreport --format json"), ContainsRegex(R"("sparks",[^}]*"created": *600)"));
  EXPECT_EQ(must("ls tenure-captures | wc -l"), "1\n");
}

TEST_F(Install, TheReadmeShowsTheFirstExampleAndItsReport) {
  must("cp -r " + shell_word(SOURCE_DIR) + "/README.md " + shell_word(SOURCE_DIR) + "/examples .");
  compile("g++ examples/first.cpp", "tenure-debug");
  const std::string report = play_and_check("./game").out;
  EXPECT_THAT(read("README.md"), HasSubstr(read("examples/first.cpp")));
  EXPECT_THAT(read("README.md"), HasSubstr(report.substr(report.find("  Unused"))));
}

TEST_F(Install, PkgConfigGivesTheHeadersAlone) {
  compile("$CXX consumer/consumer.cpp", "tenure");
  expect_no_tracker("./game");
}

TEST_F(Install, FingerprintsSurviveAnEditAMoveAndAnotherCompiler) {
  compile("g++ -O0 consumer/consumer.cpp", "tenure-debug");
  expect_report("./game");
  must("leakreport -o known.json");
  EXPECT_EQ(run(R"(grep -o '"fingerprint":"[0-9a-f]*"' known.json | sort -u | wc -l)").out, "4\n");

  run(R"(mkdir elsewhere; sed 's|^ *//.*|\n\n\n|' consumer/consumer.cpp >elsewhere/consumer.cpp)");
  for (const std::string compiler : {"clang++ -O0", "clang++ -O2", "g++ -O2"}) {
    compile(compiler + " $PWD/elsewhere/consumer.cpp", "tenure-debug");
    const Outcome outcome = play_and_check("./game", "--baseline known.json");
    EXPECT_EQ(outcome.status, 0) << compiler << outcome.out << outcome.err;
    EXPECT_THAT(outcome.out, HasSubstr("4 as before"));
  }
}

using Package = Outside;

TEST_F(Package, TheDebHoldsAnInstallAndNamesWhatItNeeds) {
  must("cpack --config " + shell_word(BUILD_DIR) + "/CPackConfig.cmake -B .");
  EXPECT_THAT(must("dpkg-deb --field tenure_*.deb Depends"), ContainsRegex("libabsl.*libdw"));
  must("dpkg-deb --extract tenure_*.deb root && mv root/usr moved && test -x moved/bin/leakreport");
  build("consumer", "Debug");
  expect_report("out/consumer");
}

// The sandbox has tenure's sources too.
class Subproject : public Outside {
 protected:
  Subproject() {
    must("mkdir tenure && to=$PWD/tenure && cd " + shell_word(SOURCE_DIR) +
         " && cp -r CMakeLists.txt LICENSE cmake include src tools \"$to\"");
  }

  void commit(const std::string& folder, const std::string& branch) const {
    must("cd " + folder + " && git init -qb " + branch + " && git add . && " +
         "git -c user.name=test -c user.email=test@localhost commit -qm all");
  }

  void expect_parent_untouched() const {
    EXPECT_THAT(must("ctest --test-dir out -N -C Debug"), HasSubstr("Total Tests: 0"));
    must("cmake --install out --config Debug --prefix nothing && ! test -e nothing");
    const auto flags_of = [&](const std::string& target) {
      return must("grep -m1 -o '\"command\".* -o CMakeFiles/" + target +
                  ".dir' out/compile_commands.json | sed 's/ -o .*//'");
    };
    EXPECT_THAT(flags_of("before"), HasSubstr("-Wpadded"));
    EXPECT_EQ(flags_of("before"), flags_of("after"));
    EXPECT_THAT(flags_of("consumer"), Not(ContainsRegex(" -w |-O2|-fexceptions|-fPIC|absl")));
  }

  const std::string kWithoutAbseil = " -DCMAKE_DISABLE_FIND_PACKAGE_absl=ON";
};

TEST_F(Subproject, TheHeadersAloneNeedNoOtherLibrary) {
  must("$CXX -std=c++20 -Itenure/include consumer/consumer.cpp -o game");
  expect_no_tracker("./game");

  must("cmake -S parent -B out -DTENURE_RUNTIME=OFF -DCMAKE_DISABLE_FIND_PACKAGE_ZLIB=ON" +
       kWithoutAbseil + " && cmake --build out");
  expect_no_tracker("out/consumer");
  expect_parent_untouched();

  must("cmake -S tenure -B headers -DTENURE_RUNTIME=OFF && cmake --install headers --prefix moved");
  must("rm -r out && sed -i s/tenure::tenure/tenure::release/ consumer/CMakeLists.txt");
  build("consumer", "Debug");
  expect_no_tracker("out/consumer");
}

// Building the runtime is slow, so each of these two tests gets all that it can from one build.

TEST_F(Subproject, AddSubdirectoryFetchesAbseilOnlyWhenAskedAndTracksInDebug) {
  commit("parent/abseil", "20220623.1");
  write("gitconfig", "[url \"file://" + path("parent/abseil").string() +
                         "\"]\ninsteadOf = https://github.com/abseil/abseil-cpp.git\n");
  const std::string configure = "cmake -S parent -B out -G 'Ninja Multi-Config'" + kWithoutAbseil;

  const Outcome refused = attempt(configure);
  EXPECT_NE(refused.status, 0);
  EXPECT_THAT(refused.err, ContainsRegex("tenure needs absl.*-DTENURE_FETCH=ON"));
  must("! test -e out/_deps");

  must(configure + " -DTENURE_FETCH=ON");
  EXPECT_EQ(must("ls -d out/_deps/*-src"), "out/_deps/absl-src\n");
  // A real build of Release would compile the runtime a second time, though it does not link it.
  EXPECT_THAT(must("ninja -C out -f build-Release.ninja -t commands consumer | grep consumer.cpp"),
              Not(ContainsRegex("TENURE_DEBUG|libtenure")));
  EXPECT_THAT(must("cmake --build out --config Debug --target consumer"),
              Not(HasSubstr("warning")));
  expect_report("out/Debug/consumer");
  EXPECT_THAT(must("ldd out/Debug/consumer"), HasSubstr("libtenure-runtime"));
  expect_parent_untouched();
}

TEST_F(Subproject, FetchContentUsesTheParentsAbseilAndAStaticRuntimeInstalls) {
  commit("tenure", "main");
  must(
      "cmake -S parent -B out -G Ninja -DCMAKE_BUILD_TYPE=Debug -DTENURE_GIT=file://$PWD/tenure "
      "-DTENURE_LEAKREPORT=OFF -DOWN_ABSEIL=ON" +
      kWithoutAbseil);
  EXPECT_THAT(must("cmake --build out --verbose"), ContainsRegex("libtenure-runtime.a +abseil/"));
  expect_report("out/consumer");
  expect_parent_untouched();

  must("cmake out -DOWN_ABSEIL=OFF -DCMAKE_DISABLE_FIND_PACKAGE_absl=OFF -DTENURE_INSTALL=ON");
  must("cmake --build out && cmake --install out --prefix first && mv first moved && rm -r out");
  build("consumer", "Debug");
  expect_report("out/consumer");
  compile("$CXX consumer/consumer.cpp", "tenure-debug");
  expect_report("./game");
  EXPECT_THAT(must("ldd out/consumer game"), Not(HasSubstr("libtenure")));
}

}  // namespace
}  // namespace tenure::test
