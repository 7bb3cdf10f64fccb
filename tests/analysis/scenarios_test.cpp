// Plays simulated programs, and scores leakreport's verdicts against what really leaked.
// PROGRAMS and FIRST_SEED in the environment choose how many, and which.
#include <cstdio>
#include <cstdlib>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "support/sandbox.hpp"

namespace tenure::test {
namespace {

struct Score {
  void add(bool leaks, bool called_leak, bool counted_well) {
    ++(leaks ? leaking : healthy);
    if (called_leak) ++(leaks ? found : false_alarms);
    if (leaks && called_leak && counted_well) ++well_counted;
  }
  void print(const std::string& name) const {
    std::printf("%-28s found %4d of %4d (%4d well counted), false alarms %3d of %4d%s\n",
                name.c_str(), found, leaking, well_counted, false_alarms, healthy, wrong.c_str());
  }

  int leaking = 0, found = 0, well_counted = 0, healthy = 0, false_alarms = 0;
  std::string wrong;  // the first few seeds
};

int setting(const char* name, int otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoi(text) : otherwise;
}

class Scenarios : public Sandbox {
 protected:
  Score play(const std::string& list, int programs, const std::string& clock = "") {
    const int first = setting("FIRST_SEED", 1);
    for (int seed = first; seed < first + programs; ++seed) {
      score(run("TENURE_OPTIONS=capture=run.tenure " + shell_word(SIMULATION) + " " + list + " " +
                std::to_string(seed) + clock + " && leakreport run.tenure -o run.json"),
            seed);
    }
    for (const auto& [name, each] : by_name_) each.print(name);
    total_.print("all");
    std::printf("recall %.1f%%, false positives %.2f%%\n", 100.0 * total_.found / total_.leaking,
                100.0 * total_.false_alarms / total_.healthy);
    return total_;
  }

 private:
  void score(const Outcome& truth, int seed) {
    ASSERT_EQ(truth.status, 0) << truth.err;
    std::map<std::string, double> reported;
    const auto report = nlohmann::json::parse(read("run.json"));
    for (const auto& finding : report["findings"]) {
      if (finding["verdict"] == "leak") reported[finding["pool"]] += finding["count"].get<double>();
    }
    std::istringstream lines(truth.out);
    std::string name;
    for (double leaked = 0; lines >> name >> leaked;) {
      // The latest of the leaked objects are still like their healthy siblings.
      const double count = reported[name];
      const bool counted_well = count >= 0.7 * leaked - 2 && count <= 1.1 * leaked + 1;
      Score& own = by_name_[name];
      for (Score* each : {&total_, &own}) each->add(leaked > 0, count > 0, counted_well);
      if ((leaked > 0) != (count > 0) && own.wrong.size() < 20)
        own.wrong += " #" + std::to_string(seed);
    }
  }

  std::map<std::string, Score> by_name_;
  Score total_;
};

void expect_goal_met(const Score& score) {
  EXPECT_GE(score.leaking, 40);
  EXPECT_GE(score.healthy, 40);
  EXPECT_GE(score.found, 0.95 * score.leaking);
  EXPECT_LE(score.false_alarms, 0.02 * score.healthy);
  EXPECT_GE(score.well_counted, 0.85 * score.found);
}

TEST_F(Scenarios, Patterns) { expect_goal_met(play("patterns", setting("PROGRAMS", 20))); }
TEST_F(Scenarios, Stories) { expect_goal_met(play("stories", setting("PROGRAMS", 20))); }

TEST_F(Scenarios, HeldOut) { expect_goal_met(play("held-out", setting("PROGRAMS", 20))); }

TEST_F(Scenarios, WithoutFrames) {
  const int programs = setting("PROGRAMS", 0) / 10;
  if (programs == 0) GTEST_SKIP() << "it follows the real time, so only ./dev scenarios runs it";
  const Score score = play("patterns", programs, " seconds");
  EXPECT_GE(score.found, 0.8 * score.leaking);
  EXPECT_LE(score.false_alarms, 0.1 * score.healthy);
}

}  // namespace
}  // namespace tenure::test
