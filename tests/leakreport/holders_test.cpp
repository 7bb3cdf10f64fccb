// What a report says of holders, cycles and backlogs, in the programs of holding.cpp.
#include "capture/reader.hpp"
#include "fixture.hpp"

namespace tenure::test {
namespace {

using testing::Contains;

class Holders : public Leakreport {
 protected:
  // Returns the findings.
  Json hold(const std::string& words, const char* program = HOLDING) const {
    const Outcome outcome =
        run("TENURE_OPTIONS=capture=run.tenure " + shell_word(program) + " " + words);
    EXPECT_EQ(outcome.status != 0, words.ends_with("crash")) << words << outcome.err;
    return json(words.ends_with("frameless") ? "run.tenure --min-ticks 50"
                                             : "run.tenure")["findings"];
  }
  static Json from(const Json& findings, const std::string& marker) {
    for (const Json& finding : findings) {
      if (finding["site"]["line"] == line(marker)) return finding;
    }
    throw std::runtime_error("no finding from " + marker + " in " + findings.dump(1));
  }
  static int line(const std::string& marker) { return marked_line(HOLDING_SOURCE, marker); }
  static std::string place(const std::string& marker) {
    return marked_place(HOLDING_SOURCE, marker);
  }
  std::string text(const std::string& words = "run.tenure") const {
    return run("COLUMNS=200 leakreport " + words).out;
  }
};

TEST_F(Holders, ACopyInPushBackIsTheUsersLineHoweverTheRunEnds) {
  for (const std::string ending : {"tidy", "crash", "menu", "frameless"}) {
    SCOPED_TRACE(ending);
    const Json leak = from(hold("forgets_copies " + ending), "mesh");
    EXPECT_TRUE(leak["verdict"] == "leak" || ending == "frameless");  // whose time is real
    ASSERT_THAT(leak["holders"], SizeIs(1));
    const Json& holder = leak["holders"][0];
    EXPECT_EQ(holder["line"], line("forgotten copy"));
    EXPECT_EQ(holder["function"], "remember");
    EXPECT_EQ(holder["count"], leak["count"]);
    EXPECT_EQ(holder["stack"].at(0)["line"], line("caller"));
    EXPECT_THAT(holder["chain"], IsEmpty());
  }
}

TEST_F(Holders, OptimisedCodeGivesTheSameLine) {
  const Json holder = from(hold("forgets_copies tidy", HOLDING_TSAN), "mesh")["holders"].at(0);
  EXPECT_EQ(holder["line"], line("forgotten copy"));
  EXPECT_EQ(holder["count"], 100);
}

TEST_F(Holders, EachWayToCopyHasItsLine) {
  for (const char* program : {HOLDING, HOLDING_TSAN}) {
    const Json findings = hold("copies_in_many_ways", program);
    std::vector<int> lines;
    for (const Json& holder : findings.at(0)["holders"]) {
      lines.push_back(holder["function"] == "Enemy" ? holder["stack"][0]["line"] : holder["line"]);
    }
    for (const char* marker : {"temporary", "capture", "pair", "lock", "assignment", "twin"}) {
      EXPECT_THAT(lines, Contains(line(marker))) << marker << " in " << program;
    }
  }
}

TEST_F(Holders, TheyLastThroughMergesDiffsAndBaselines) {
  hold("links 3 list");
  run("mv run.tenure other.tenure");
  hold("chains");
  const Json holders = from(json()["findings"], "part holds a mesh")["holders"];
  const auto holders_in = [&](const std::string& words, const char* list) {
    return from(json(words)[list], "part holds a mesh")["holders"];
  };
  leakreport("run.tenure -o base.json");
  EXPECT_EQ(holders_in("other.tenure run.tenure run.tenure", "findings"), holders);
  EXPECT_EQ(holders_in("diff other.tenure run.tenure", "findings"), holders);
  EXPECT_EQ(holders_in("run.tenure --baseline base.json", "known"), holders);
  hold("makes_garbage 1 100 2000");
  EXPECT_EQ(holders_in("run.tenure --baseline base.json", "fixed"), holders);
}

TEST_F(Holders, AChainLeadsToTheRootThoughItsPoolMovesIt) {
  for (const char* program : {"chains", "chains_packed"}) {
    SCOPED_TRACE(program);
    const Json holder = from(hold(program), "part holds a mesh")["holders"].at(0);
    const Json& chain = holder["chain"];
    ASSERT_THAT(chain, SizeIs(3));
    EXPECT_EQ(chain[0]["site"]["line"], line("part"));
    EXPECT_EQ(chain[1]["label"], "model 0");
    EXPECT_EQ(chain[1]["held_at"]["line"], line("enemy"));
    EXPECT_EQ(chain[2]["pool"], "enemies");
    EXPECT_EQ(chain[2]["label"], "enemy 0");
    EXPECT_FALSE(chain[2].contains("held_at"));
    EXPECT_THAT(text(), AllOf(HasSubstr("inside  enemies \"enemy 0\""), HasSubstr("(100 refs)")));

    const capture::Capture capture = capture::read(path("run.tenure"));
    const auto label = [&](std::uint32_t i) {
      return capture.notes[capture.objects[i].note].label;
    };
    for (const capture::Holder& each : capture.holders) {
      if (!label(each.target).starts_with("model")) continue;
      EXPECT_EQ(label(each.owner.value()), "enemy" + label(each.target).substr(5));
    }
  }
}

TEST_F(Holders, ALongListOrRingTakesFewLines) {
  const Json chain = hold("links 100000 list").at(0)["holders"].at(0)["chain"];
  ASSERT_THAT(chain, SizeIs(3));
  EXPECT_EQ(chain[1]["count"], 99'998);
  EXPECT_EQ(chain[1]["held_at"]["line"], line("link"));
  EXPECT_EQ(chain[2]["held_at"]["line"], line("head"));

  const Json ring = hold("links 100000 ring").at(0);
  EXPECT_EQ(ring["count"], 99'999);
  int length = 0;
  for (const Json& link : ring["loop"]) length += link["count"].get<int>();
  EXPECT_EQ(length, 100'000);
  EXPECT_THAT(ring["loop"], SizeIs(3));
}

TEST_F(Holders, ACycleIsALeakHoweverItIsBrokenOnTheWayOut) {
  for (const std::string ending : {"never", "tidy", "menu", "short", "frameless"}) {
    SCOPED_TRACE(ending);
    const Json findings = hold("loops " + ending);
    for (const char* marker : {"ping", "pong", "pong holds a mesh"}) {
      const Json leak = from(findings, marker);
      EXPECT_EQ(leak["verdict"], "leak");
      EXPECT_THAT(leak["evidence"], Contains("cycle"));
      EXPECT_EQ(leak["count"], ending == "short" ? 1 : 20);
      EXPECT_THAT(leak["loop"], SizeIs(2));
    }
    const Json loop = from(findings, "ping")["loop"];
    EXPECT_EQ(loop.at(0)["held_at"]["line"], line("pong holds ping"));
    EXPECT_EQ(loop.at(1)["label"], "pong");
    EXPECT_EQ(leakreport("check run.tenure").status, 1);
  }
  EXPECT_THAT(text(),
              testing::ContainsRegex("loop  ┌> nodes \"ping\"[^\n]*\n *holds at  │ [^\n]*" +
                                     place("ping holds pong") + "[^\n]*\n *│  nodes \"pong\""));
}

TEST_F(Holders, ACycleThroughAVectorIsFoundButNotOneWithARoot) {
  const Json leak = from(hold("families"), "child");
  EXPECT_THAT(leak["evidence"], Contains("cycle"));
  EXPECT_EQ(leak["count"], 5);
  EXPECT_EQ(leak["loop"].at(1)["held_at"]["line"], line("parent"));
}

TEST_F(Holders, AFindingSaysHowManyOfItsObjectsAreInCycles) {
  EXPECT_THAT(from(hold("leaks_both_ways"), "ping")["why"].get<std::string>(),
              testing::StartsWith("20 of them held only by references"));
}

TEST_F(Holders, ARootThatKeepsChangingIsNeverMissed) {
  for (const std::string clock : {"frames", "frameless"}) {
    hold("walks_a_ring " + clock);
    EXPECT_THAT(json("*.tenure").dump(), Not(HasSubstr("\"cycle\""))) << clock;
  }
}

TEST_F(Holders, ARootThatIsCopiedDuringASaveIsInTheNext) {
  hold("copies_during_a_save");
  EXPECT_THAT(json("next.tenure")["findings"], IsEmpty());
}

TEST_F(Holders, SortingIsNoVisit) {
  EXPECT_THAT(hold("sorts").at(0)["why"].get<std::string>(), HasSubstr("Never used"));
}

TEST_F(Holders, ReferencesFromADeadPoolHoldNothing) {
  int references = 0;
  for (const Json& holder : hold("outlives_a_pool").at(0).at("holders").get<std::vector<Json>>()) {
    references += holder["count"].get<int>();
  }
  EXPECT_EQ(references, 3);
}

TEST_F(Holders, GarbageThatNobodyCollectsIsALeak) {
  const Json never = from(hold("makes_garbage 0 0 0"), "garbage");
  EXPECT_EQ(never["count"], 6000);
  EXPECT_THAT(never["holders"], IsEmpty());
  EXPECT_THAT(text(), HasSubstr("waiting for collect() for up to 2,000 frames; never collected"));
  for (const char* habit : {"0 0 0", "5 100 500", "1 2 2000"}) {
    const Json leak = from(hold(std::string("makes_garbage ") + habit), "garbage");
    EXPECT_EQ(leak["verdict"], "leak") << habit;
    EXPECT_THAT(leak["evidence"], ElementsAre("growing", "uncollected")) << habit;
  }
}

TEST_F(Holders, ABacklogNamesTheRequest) {
  EXPECT_EQ(from(hold("defers 0 -1 1000"), "buffer")["count"], 1000);
  EXPECT_THAT(text(), HasSubstr("will be full, with 1,500 objects, in 500 frames"));
  for (const char* habit : {"0 -1 1000", "3 400 1000", "0 -1 900"}) {
    SCOPED_TRACE(habit);
    const Json leak = from(hold(std::string("defers ") + habit), "buffer");
    EXPECT_EQ(leak["verdict"], "leak");
    EXPECT_THAT(leak["evidence"], ElementsAre("growing", "unflushed"));
    EXPECT_EQ(leak["requests"].at(0)["line"], line("request"));
    EXPECT_EQ(leak["requests"].at(0)["count"], leak["count"]);
    EXPECT_THAT(text(), AllOf(HasSubstr("waiting for flush()"), HasSubstr(place("request"))));
  }
}

TEST_F(Holders, AHandleThatIsNeverConstructedShowsUp) {
  const Json one = from(hold("streams 10 1000"), "allocation");
  EXPECT_EQ(one["verdict"], "suspect");
  EXPECT_THAT(one["evidence"], ElementsAre("unconstructed"));
  EXPECT_EQ(one["count"], 1);
  const Json many = from(hold("streams 10 101"), "allocation");
  EXPECT_EQ(many["verdict"], "leak");
  EXPECT_EQ(many["count"], 9);
}

TEST_F(Holders, ChoresThatAreDoneLateOrSeldomRaiseNoAlarm) {
  for (const char* program :
       {"makes_garbage 1 100 2000", "makes_garbage 1 3 2000", "makes_garbage 60 9999 2000",
        "makes_garbage 700 9999 2000", "makes_garbage 1100 9999 2000",
        "makes_garbage 1000 9999 2000", "drains_a_burst", "defers 3 1000 1000",
        "defers 200 1000 1000", "defers 3 1000 900", "streams 2 7", "streams 300 7"}) {
    EXPECT_THAT(hold(program), IsEmpty()) << program;
  }
}

TEST_F(Holders, TheCaptureDoesNotGrowWithPlay) {
  hold("churns 3000");
  const std::uintmax_t brief = std::filesystem::file_size(path("run.tenure"));
  hold("churns 30000");
  EXPECT_LT(std::filesystem::file_size(path("run.tenure")), brief + brief / 10);
}

TEST_F(Holders, ThreadSanitizerFindsNoRaceButTheUsers) {
  hold("shares", HOLDING_TSAN);
  hold("churns 1000", HOLDING_TSAN);
  EXPECT_THAT(run(shell_word(HOLDING_TSAN) + " races").err,
              AllOf(HasSubstr("data race"), HasSubstr("counter")));
}

}  // namespace
}  // namespace tenure::test
