// JUnit XML: a test case for each run, finding and violation. Suspects are skipped cases.
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <map>

#include "formats/formats.hpp"
#include "symbols/printable.hpp"
#include "words.hpp"

namespace tenure::report {
namespace {

// XML has no way to write U+FFFE and U+FFFF, nor most control characters.
std::string escaped(absl::string_view line) {
  return absl::StrReplaceAll(printable({line.data(), line.size()}), {{"&", "&amp;"},
                                                                     {"<", "&lt;"},
                                                                     {">", "&gt;"},
                                                                     {"\"", "&quot;"},
                                                                     {"\xef\xbf\xbe", "?"},
                                                                     {"\xef\xbf\xbf", "?"}});
}

class Suite {
 public:
  // `outcome` is an element's name, or empty for a case that passed.
  void add(const std::string& group, const std::string& name, const std::string& outcome,
           const std::string& message, const std::string& text = "") {
    ++tests_;
    ++outcomes_[outcome];
    absl::StrAppendFormat(&cases_, R"(    <testcase classname="%s" name="%s">)", escaped(group),
                          escaped(name));
    const auto line = [](std::string* out, absl::string_view one) { *out += escaped(one); };
    if (!outcome.empty()) {
      absl::StrAppendFormat(&cases_, "<%s message=\"%s\">%s</%s>", outcome, escaped(message),
                            absl::StrJoin(absl::StrSplit(text, '\n'), "\n", line), outcome);
    }
    cases_ += "</testcase>\n";
  }

  void write(std::ostream& out) {
    const std::string counts =
        absl::StrFormat(R"(name="leakreport" tests="%d" failures="%d" errors="%d")", tests_,
                        outcomes_["failure"], outcomes_["error"]);
    out << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites " << counts
        << ">\n  <testsuite " << counts << " skipped=\"" << outcomes_["skipped"] << "\">\n"
        << cases_ << "  </testsuite>\n</testsuites>\n";
  }

 private:
  std::string cases_;
  int tests_ = 0;
  std::map<std::string, int> outcomes_;
};

}  // namespace

void write_junit(std::ostream& out, const Report& report) {
  Suite suite;
  for (const Run& run : report.runs) {
    const bool died = run.ended == "crash" || run.ended == "violation";
    const char* outcome = run.too_short ? "error" : "";
    suite.add(run.program, run.path, died ? "failure" : outcome,
              died ? "ended in a " + run.ended : "too short to judge");
  }
  for (const Finding& finding : report.findings) {
    suite.add(finding.pool, finding.site.function + " " + finding.fingerprint,
              finding.leak ? "failure" : "skipped",
              (finding.leak ? "leak: " : "suspect: ") + headline(finding) + ", created at " +
                  place(finding.site),
              details(finding));
  }
  for (const Violation& violation : report.violations) {
    std::string text;
    for (const Violation::Case& each : violation.cases) text += each.message;
    suite.add(violation.pool, violation.kind, "failure",
              violation.kind + ", " + counted(violation.count, "time"), text);
  }
  suite.write(out);
}

}  // namespace tenure::report
