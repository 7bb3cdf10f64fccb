// SARIF 2.1.0, for code-scanning services and editors.
#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include "formats/formats.hpp"
#include "formats/json.hpp"
#include "symbols/printable.hpp"
#include "words.hpp"

namespace tenure::report {
namespace {

std::string uri_of(const std::string& file) {
  const std::string path = short_path(file);
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain =
        absl::ascii_isalnum(byte) || std::string_view("/.-_").find(c) != std::string_view::npos;
    uri += plain ? std::string(1, c) : absl::StrFormat("%%%02X", byte);
  }
  return uri;
}

Json location_of(const Site& site) {
  Json location;
  location["logicalLocations"] = {{{"name", printable(site.function)}, {"kind", "function"}}};
  if (site.line != 0) {
    location["physicalLocation"] = {{"artifactLocation", {{"uri", uri_of(site.file)}}},
                                    {"region", {{"startLine", site.line}}}};
  }
  return location;
}

class Results {
 public:
  // In a message, brackets would make a link.
  Json& add(const std::string& rule, const char* level, const std::string& text) {
    rules_[rule] = level;
    const std::string escaped = absl::StrReplaceAll(printable(text), {{"[", "\\["}, {"]", "\\]"}});
    return results_.emplace_back(
        Json{{"ruleId", rule}, {"level", level}, {"message", {{"text", escaped}}}});
  }

  Json log() && {
    Json driver = {{"name", "leakreport"}, {"version", TENURE_VERSION}, {"rules", Json::array()}};
    for (const auto& [id, level] : rules_) {
      driver["rules"].push_back({{"id", id}, {"defaultConfiguration", {{"level", level}}}});
    }
    Json run = {{"tool", {{"driver", driver}}}, {"results", std::move(results_)}};
    return {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
            {"version", "2.1.0"},
            {"runs", Json::array({std::move(run)})}};
  }

 private:
  std::map<std::string, const char*> rules_;
  Json results_ = Json::array();
};

}  // namespace

void write_sarif(std::ostream& out, const Report& report) {
  Results results;
  for (const Finding& finding : report.findings) {
    Json& result = results.add(finding.leak ? "leak" : "suspect", finding.leak ? "error" : "note",
                               headline(finding) + ". " + finding.why);
    result["locations"] = {location_of(finding.site)};
    Json& frames = result["stacks"][0]["frames"] = {{{"location", location_of(finding.site)}}};
    for (const Location* frame : finding.stack) {
      frames.push_back({{"location", location_of({frame->file, frame->function, frame->line})}});
    }
    result["partialFingerprints"] = {{"tenure/v1", finding.fingerprint}};
    if (report.compared)
      result["baselineState"] = finding.change == Change::added ? "new" : "updated";
  }
  for (const Violation& violation : report.violations) {
    for (const Violation::Case& each : violation.cases) {
      const std::string text = absl::StrFormat("%s in pool \"%s\", %s.", violation.kind,
                                               violation.pool, counted(each.count, "time"));
      results.add(printable(violation.kind), "error", text)["locations"] = {location_of(each.site)};
    }
  }
  for (const Run& run : report.runs) {
    if (run.ended == "crash") results.add("crash", "error", run.program + " crashed: " + run.path);
    if (run.too_short) results.add("too-short", "warning", run.path + " is too short to judge.");
  }
  for (const Warning& warning : report.warnings)
    results.add(warning.kind, "warning", warning.message);
  out << dump(std::move(results).log(), 1) << '\n';
}

}  // namespace tenure::report
