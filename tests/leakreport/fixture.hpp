#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "support/sandbox.hpp"

namespace tenure::test {

using Json = nlohmann::json;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

// Plays subject.cpp, from a copy that a test may move or damage.
class Leakreport : public Sandbox {
 protected:
  Leakreport() { std::filesystem::copy_file(SUBJECT, path("subject")); }

  void play(const std::string& parts, const std::string& capture = "run.tenure") const {
    run("TENURE_OPTIONS=halt_on_error=0:capture=" + capture + " ./subject " + parts);
  }
  Outcome leakreport(const std::string& words) const { return run("leakreport " + words); }
  Json json(const std::string& words = "run.tenure") const {
    return Json::parse(leakreport(words + " --format json").out);
  }
  void expect_refusal(const std::string& words, const std::string& cause) const {
    const Outcome outcome = leakreport(words);
    EXPECT_EQ(outcome.status, 2) << words;
    EXPECT_THAT(outcome.err, HasSubstr(cause)) << words;
  }
  static int line(const std::string& marker) { return marked_line(SUBJECT_SOURCE, marker); }
};

}  // namespace tenure::test
