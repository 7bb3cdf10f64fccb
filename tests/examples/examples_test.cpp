// Runs the examples as their readers would, and reads the reports.
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "support/sandbox.hpp"

namespace tenure::test {
namespace {

using nlohmann::json;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;
using testing::Not;
using testing::StartsWith;

std::string place_of(const json& frame) {
  return std::filesystem::path(frame.at("file").get<std::string>()).filename().string() + ":" +
         frame.at("line").dump();
}

std::string marked(const std::string& source, const std::string& marker) {
  return marked_place(std::filesystem::path(EXAMPLES_DIR) / source, marker);
}

std::string built(const std::string& name) { return shell_word(BUILT_EXAMPLES "/" + name); }

struct Leak {
  explicit Leak(const json& finding)
      : count(finding.at("count")), site(place_of(finding.at("site"))) {
    for (const json& frame : finding.at("stack")) callers += place_of(frame) + " ";
    for (const json& holder : finding.value("holders", json::array()))
      holders.push_back(place_of(holder));
    for (const json& example : finding.at("examples")) labels.push_back(example.value("label", ""));
  }

  int count;
  std::string site;
  std::string callers;  // innermost first, with a space after each
  std::vector<std::string> holders;
  std::vector<std::string> labels;
};

class Example : public Sandbox {
 protected:
  Outcome play(const std::string& command) const {
    Outcome outcome = run(command);
    EXPECT_EQ(outcome.status, 0) << command << "\n" << outcome.err;
    return outcome;
  }

  // The findings of the one capture that are called leaks, by pool.
  std::multimap<std::string, Leak> leaks() const {
    const json report = json::parse(play("leakreport --format json").out);
    std::multimap<std::string, Leak> found;
    for (const json& finding : report.at("findings")) {
      if (finding.at("verdict") == "leak") found.emplace(finding.at("pool"), Leak(finding));
    }
    return found;
  }
};

TEST_F(Example, FirstLeaksItsOldLabels) {
  EXPECT_THAT(play(built("first")).out, HasSubstr("a dead handle never comes back"));
  const auto found = leaks();
  ASSERT_THAT(found, ElementsAre(Key("labels")));
  const Leak& labels = found.begin()->second;
  EXPECT_EQ(labels.site, marked("first.cpp", "leakreport names this line"));
  EXPECT_EQ(labels.count, 59);  // one a second for a minute, and the last is in use
}

TEST_F(Example, BuffersOutliveTheirHandlesByTheFramesInFlight) {
  EXPECT_EQ(play(built("frames_in_flight")).out,
            "the GPU read 597 buffers, 0 of them freed; at most 3 waited\n");
  EXPECT_THAT(json::parse(play("leakreport check --format json").out).at("findings"), IsEmpty());
}

TEST_F(Example, CollectionIsSpreadOverThreads) {
  EXPECT_EQ(play(built("parallel_collect")).out,
            "1 pending\n"
            "collected 1001, of which 1000 on workers; 0 left\n");
}

TEST_F(Example, AClientThatJoinsLateEndsWithTheServersHandles) {
  const Outcome client =
      play(built("mirror") + " server 2>server.txt | " + built("mirror") + " client");
  EXPECT_EQ(client.out, read("server.txt"));
  EXPECT_THAT(client.out, HasSubstr("born at tick 40\n"));  // from the save
  EXPECT_THAT(client.out, HasSubstr("born at tick 99\n"));  // from create_at()
  EXPECT_THAT(client.out, Not(HasSubstr("born at tick 41\n")));
}

TEST_F(Example, AClientRefusesAStreamThatIsCutShort) {
  play(built("mirror") + " server >stream");
  for (const std::size_t size : {std::size_t{0}, std::size_t{100}, read("stream").size() - 1}) {
    write("part", read("stream").substr(0, size));
    const Outcome client = run(built("mirror") + " client <part");
    EXPECT_EQ(client.status, 1) << size;
    EXPECT_THAT(client.err, StartsWith("client: "));
  }
}

struct Library {
  std::string source;
  std::string pool;
  int leaked;
  int healthy;  // still held at the end of a repaired run
};

class LibraryExample : public Example, public testing::WithParamInterface<Library> {};
INSTANTIATE_TEST_SUITE_P(Real, LibraryExample,
                         testing::Values(Library{"opengl.cpp", "gl.textures", 60, 1},
                                         Library{"lua.c", "lua.references", 60, 0},
                                         Library{"box2d.cpp", "box2d.bodies", 30, 1}),
                         [](const auto& test) {
                           return test.param.source.substr(0, test.param.source.find('.'));
                         });

// Each example asks its library how many objects it holds, which the report must agree with.
TEST_P(LibraryExample, LeaksUntilRepaired) {
  const auto& [source, pool, leaked, healthy] = GetParam();
  const std::string program =
      BUILT_EXAMPLES "/libraries/track_" + source.substr(0, source.find('.'));
  if (!std::filesystem::exists(program)) GTEST_SKIP() << "the library was not found";
  const Outcome leaky = run(shell_word(program));
  if (leaky.status == 77) GTEST_SKIP() << leaky.err;

  EXPECT_EQ(leaky.out, std::to_string(leaked + healthy) + " held\n");
  const auto found = leaks();
  ASSERT_THAT(found, ElementsAre(Key(pool)));
  EXPECT_EQ(found.begin()->second.count, leaked);
  EXPECT_EQ(found.begin()->second.site,
            marked("libraries/" + source, "leakreport names this line"));

  EXPECT_EQ(
      play("TENURE_OPTIONS=capture=repaired.tenure " + shell_word(program) + " --repaired").out,
      std::to_string(healthy) + " held\n");
  EXPECT_THAT(
      json::parse(play("leakreport check repaired.tenure --format json").out).at("findings"),
      IsEmpty());
}

#ifdef ARENA

std::string headless(const std::string& game, int minutes, int seed) {
  return shell_word(game) + " --headless --minutes " + std::to_string(minutes) + " --seed " +
         std::to_string(seed);
}

class ArenaSeed : public Example, public testing::WithParamInterface<int> {};
INSTANTIATE_TEST_SUITE_P(Some, ArenaSeed, testing::Values(1, 2, 3));

TEST_P(ArenaSeed, HasBothLeaksWithTheirLinesAndCallers) {
  play(headless(ARENA, 5, GetParam()));
  const auto found = leaks();
  ASSERT_THAT(found, ElementsAre(Key("enemies"), Key("textures")));

  const Leak& enemies = found.find("enemies")->second;
  EXPECT_EQ(enemies.site, marked("arena/world.cpp", "every enemy"));
  EXPECT_THAT(enemies.callers,
              StartsWith(marked("arena/world.cpp", "some of these will escape") + " "));
  EXPECT_THAT(enemies.labels, AllOf(Not(IsEmpty()), Each("coward")));

  const Leak& textures = found.find("textures")->second;
  EXPECT_EQ(textures.site, marked("arena/screen.cpp", "every texture"));
  EXPECT_THAT(textures.callers, StartsWith(marked("arena/view.cpp", "all text") + " " +
                                           marked("arena/view.cpp", "every score") + " "));
  EXPECT_THAT(textures.holders, ElementsAre(marked("arena/view.cpp", "the forgotten Ref")));
  EXPECT_THAT(textures.labels, AllOf(Not(IsEmpty()), Each(StartsWith("SCORE "))));

  EXPECT_EQ(run("leakreport check").status, 1);
}

TEST_P(ArenaSeed, HasNoLeakOnceRepaired) {
  play(headless(ARENA, 5, GetParam()) + " --repaired");
  EXPECT_THAT(leaks(), IsEmpty());
  EXPECT_EQ(run("leakreport check").status, 0);
}

TEST_F(Example, ArenaLeaksAreInvisibleToLeakSanitizer) {
  const Outcome outcome =
      play("LSAN_OPTIONS=detect_leaks=1:log_threads=1 " + headless(ARENA_SANITIZED, 3, 1));
  EXPECT_THAT(outcome.err, HasSubstr("Processing thread"));  // LeakSanitizer did look
  EXPECT_THAT(outcome.err, Not(HasSubstr("ERROR")));
  EXPECT_THAT(leaks(), ElementsAre(Key("enemies"), Key("textures")));
}

TEST_F(Example, ArenaPlayDependsOnlyOnTheSeed) {
  const std::string result = play(headless(ARENA, 2, 7)).out;
  EXPECT_THAT(result, StartsWith("7200 frames: "));
  EXPECT_EQ(play(headless(ARENA, 2, 7)).out, result);
  EXPECT_EQ(play(headless(ARENA_RELEASE, 2, 7)).out, result);
  EXPECT_EQ(play(headless(ARENA, 2, 7) + " --repaired").out, result);
  EXPECT_NE(play(headless(ARENA, 2, 8)).out, result);
}

TEST_F(Example, ArenaRefusesAHeadlessGameWithNoEnd) {
  for (const std::string flags : {" --headless", " --headless --minutes 0"}) {
    const Outcome outcome = run(shell_word(ARENA) + flags);
    EXPECT_EQ(outcome.status, 2) << flags;
    EXPECT_THAT(outcome.err, HasSubstr("--minutes"));
  }
}

TEST_F(Example, ArenaSaysWhenItHasNoDisplay) {
  const Outcome outcome = run("SDL_VIDEODRIVER=offscreen " + shell_word(ARENA) + " --minutes 0.01");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("there is no display"));
}

#else

TEST_F(Example, Arena) { GTEST_SKIP() << "SDL2 was not found"; }

#endif

}  // namespace
}  // namespace tenure::test
