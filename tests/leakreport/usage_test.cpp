// The command line, and files that are not what they should be.
#include <zlib.h>

#include <cstring>
#include <set>

#include "capture/reader.hpp"
#include "fixture.hpp"

namespace tenure::test {
namespace {

using Usage = Leakreport;

// With a header that vouches for it.
std::string sealed(const std::string& body) {
  const std::uint64_t checksum =
      crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size());
  std::string file(capture::kMagic);
  for (const std::uint64_t word :
       {capture::kVersion | checksum << 32, std::uint64_t{body.size()}}) {
    for (int shift = 0; shift < 64; shift += 8) file += static_cast<char>(word >> shift);
  }
  return file + body;
}

TEST_F(Usage, AFileThatCannotBeReadIsRefusedWithTheCause) {
  play("300 score=10");
  const std::string good = read("run.tenure");
  const auto changed = [&](std::size_t at, char byte) {
    return std::string(good).replace(at, 1, 1, byte);
  };
  for (const auto& [bytes, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "empty"},
           {good.substr(0, 12), "truncated"},
           {good.substr(0, good.size() - 1), "truncated"},
           {good + "x", "corrupt"},
           {changed(100, static_cast<char>(~good[100])), "checksum"},
           {changed(8, capture::kVersion + 1), "newer tenure"},
           {changed(23, 0x7f), "truncated"},
           {"a line of text that is no capture\n", "not a tenure capture"}}) {
    write("bad.tenure", bytes);
    expect_refusal("bad.tenure", "bad.tenure: ");
    expect_refusal("check bad.tenure", cause);
  }
  expect_refusal("none.tenure", "none.tenure: No such file");
  expect_refusal("/dev/null", "not a regular file");
}

TEST_F(Usage, ABodyThatIsCutAnywhereIsCorrupt) {
  play("300 score=100");
  const std::string body = read("run.tenure").substr(capture::kHeaderBytes);
  EXPECT_EQ(capture::parse(sealed(body)).end, 300);
  for (std::size_t size = 0; size < body.size(); ++size) {
    EXPECT_THROW(capture::parse(sealed(body.substr(0, size))), capture::ReadError) << size;
  }
}

TEST_F(Usage, AbsurdSizesAreRefusedInLittleMemory) {
  const std::string huge = "\xff\xff\xff\xff\xff\xff\xff\x7f";
  const std::string run_and_no_objects(18, '\0');
  for (const std::string& body : {huge, run_and_no_objects + huge}) {
    write("bad.tenure", sealed(body));
    const Outcome outcome = run("ulimit -v 200000; leakreport bad.tenure");
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("corrupt"));
  }
}

TEST_F(Usage, AHugeFileIsRefusedUnread) {
  for (const int gibibytes : {2, 100}) {
    write("huge.tenure",
          sealed("").replace(
              19, 2, {static_cast<char>(gibibytes << 6), static_cast<char>(gibibytes >> 2)}));
    std::filesystem::resize_file(
        path("huge.tenure"),
        (std::uintmax_t{1} << 30) * static_cast<unsigned>(gibibytes) + capture::kHeaderBytes);
    EXPECT_THAT(run("ulimit -v 1000000; leakreport huge.tenure").err,
                HasSubstr("huge.tenure: too large"));
  }
}

// subject 1000 score=10 assets=5 overdue=20 scope lease=500 twice=3
TEST_F(Usage, ACaptureInFormat1OpensWhole) {
  const std::filesystem::path file =
      std::filesystem::path(SUBJECT_SOURCE).parent_path() / "captures/1.tenure";
  const capture::Capture old = capture::read(file);
  EXPECT_EQ(old.end, 1000);
  EXPECT_THAT(old.objects, SizeIs(108));
  EXPECT_EQ(old.marks.at(3).name, "night");
  EXPECT_EQ(old.scopes.at(1).ended, 100);

  const Json report = json(shell_word(file));
  std::vector<std::pair<std::string, int>> found;
  for (const Json& finding : report["findings"])
    found.emplace_back(finding["verdict"], finding["bytes"]);
  using testing::Pair;
  EXPECT_THAT(found, ElementsAre(Pair("leak", 100'000), Pair("leak", 4), Pair("suspect", 40),
                                 Pair("suspect", 8), Pair("suspect", 4)));
  EXPECT_EQ(report["findings"][0]["examples"][1]["label"], "score 10");
  EXPECT_EQ(report["violations"].at(0)["count"], 3);
  EXPECT_THAT(report["warnings"].dump(), HasSubstr("long-lease"));
}

// exported holding nodes
TEST_F(Usage, ACaptureInFormat2OpensWhole) {
  const std::filesystem::path file =
      std::filesystem::path(SUBJECT_SOURCE).parent_path() / "captures/2.tenure";
  const capture::Capture old = capture::read(file);
  EXPECT_EQ(old.end, 2048);
  EXPECT_THAT(old.objects, SizeIs(5));
  EXPECT_THAT(old.holders, SizeIs(4));

  const Json findings = json(shell_word(file))["findings"];
  std::multiset<std::string> found;
  for (const Json& finding : findings) found.insert(finding["evidence"].dump());
  EXPECT_THAT(found, ElementsAre(R"(["idle","cycle"])", R"(["idle","cycle"])",
                                 R"(["idle","overdue"])", R"(["idle"])", R"(["unflushed"])"));
  EXPECT_THAT(findings.dump(), AllOf(HasSubstr(R"("held_at":{"file":"root.cpp")"),
                                     HasSubstr(R"("label":"pong")"), HasSubstr("requests")));
}

TEST_F(Usage, TheNewestCaptureIsTheDefault) {
  expect_refusal("", "tenure-captures/");
  run("mkdir tenure-captures");
  play("400", "tenure-captures/a.tenure");
  play("300", "tenure-captures/b.tenure");
  run("touch -d yesterday tenure-captures/b.tenure");
  EXPECT_THAT(leakreport("").out, HasSubstr("400 frames"));
}

TEST_F(Usage, MistakesAreNamed) {
  expect_refusal("--fromat json", "did you mean --format?");
  expect_refusal("check --suppression=x", "did you mean --suppressions?");
  expect_refusal("--format yaml", "yaml");
  expect_refusal("--idle-share -1", "--idle-share");
  expect_refusal("diff one.tenure", "diff needs two captures");
  expect_refusal("--from day", "go with diff");
  EXPECT_THAT(leakreport("--help").out, HasSubstr("Examples:"));
  EXPECT_THAT(leakreport("--version").out, testing::StartsWith("leakreport 0."));
}

TEST_F(Usage, OutputGoesWhereItIsAskedToAndNeverOverACapture) {
  play("1000 score");
  EXPECT_EQ(leakreport("run.tenure -o report.JSON").out, "");
  EXPECT_EQ(Json::parse(read("report.JSON"))["schema"], 1);
  expect_refusal("run.tenure -o nowhere/report.txt", "No such file");
  expect_refusal("run.tenure -o /dev/full", "No space left");
  expect_refusal("run.tenure -o ./run.tenure", "would overwrite");
  write("other.tenure", read("run.tenure"));
  expect_refusal("-o other.tenure run.tenure", "would overwrite the capture other.tenure");
  EXPECT_EQ(read("other.tenure"), read("run.tenure"));
  EXPECT_EQ(leakreport("run.tenure").status, 0);
}

TEST_F(Usage, AClosedPipeIsQuietAndKeepsTheStatus) {
  play("1000 score");
  const Outcome outcome =
      run("mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; leakreport check run.tenure >&4");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.err, "");
}

TEST_F(Usage, MovedSourcesAreFound) {
  play("1000 score");
  run("mkdir -p new/leakreport && touch new/leakreport/subject.cpp");
  EXPECT_THAT(leakreport("run.tenure --sources new").out,
              HasSubstr("created at  new/leakreport/subject.cpp:"));
}

}  // namespace
}  // namespace tenure::test
