// SARIF 2.1.0, for code-scanning services and editors.
#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <map>

#include "formats/formats.hpp"
#include "formats/json.hpp"
#include "symbols/printable.hpp"
#include "words.hpp"

namespace tenure::report {
namespace {

// In a message, brackets would make a link, and braces a placeholder.
Json message_of(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) {
    text +=
        (text.empty() ? "" : "\n") +
        absl::StrReplaceAll(printable(line),
                            {{"\\", "\\\\"}, {"[", "\\["}, {"]", "\\]"}, {"{", "{{"}, {"}", "}}"}});
  }
  return {{"text", text}};
}

Json artifact_of(const std::string& file) {
  const std::string path = short_path(file);
  std::string uri;
  const bool has_drive = path.find(":/") == 1;
  for (const char c : path.substr(has_drive ? 2 : 0)) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain =
        absl::ascii_isalnum(byte) || std::string_view("/.-_").find(c) != std::string_view::npos;
    uri += plain ? std::string(1, c) : absl::StrFormat("%%%02X", byte);
  }
  if (has_drive) return {{"uri", "file:///" + path.substr(0, 2) + uri}};
  if (path.starts_with('/')) return {{"uri", "file://" + uri}};
  return {{"uri", uri}, {"uriBaseId", "%SRCROOT%"}};
}

Json location_of(const Site& site) {
  Json location = Json::object();
  if (site.line != 0) {
    location["physicalLocation"]["artifactLocation"] = artifact_of(site.file);
    location["physicalLocation"]["region"]["startLine"] = site.line;
  }
  if (!site.function.empty()) {
    location["logicalLocations"][0] = {{"name", printable(site.function)}, {"kind", "function"}};
  }
  return location;
}

Json result_of(const std::string& rule, const std::vector<std::string>& lines, Json location) {
  Json result;
  result["ruleId"] = rule;
  result["level"] = rule == "suspect" ? "note" : "error";
  result["message"] = message_of(lines);
  result["locations"][0] = std::move(location);
  return result;
}

Json result_of(const Finding& finding) {
  Json result = result_of(finding.leak ? "leak" : "suspect",
                          {headline(finding) + ". " + finding.why}, location_of(finding.site));
  Json& frames = result["stacks"][0]["frames"];
  frames[0]["location"] = location_of(finding.site);
  for (const Location* caller : finding.stack) {
    Json& frame = frames[frames.size()];
    frame["location"] = location_of({caller->file, caller->function, caller->line});
    if (caller->line == 0) frame["module"] = place(*caller);
  }
  const auto relate = [&](const Site& site, const std::string& what) {
    Json& related = result["relatedLocations"].emplace_back(location_of(site));
    related["id"] = result["relatedLocations"].size();
    related["message"] = message_of({what});
  };
  for (const Holder& holder : finding.holders) {
    relate(holder.site, "Held here, by " + counted(holder.count, "reference") + ".");
  }
  for (const Request& request : finding.requests) {
    relate(request.site, counted(request.count, "call") + " of destroy_later().");
  }
  result["partialFingerprints"]["tenure/v1"] = finding.fingerprint;
  return result;
}

Json tool_of(const Report& report) {
  std::map<std::string, std::string> rules = {
      {"leak", "Objects are held long after they were last needed."},
      {"suspect", "Objects are held for long, and may not be needed."},
      {"crash", "The program crashed."}};
  for (const Violation& violation : report.violations) {
    rules.emplace(printable(violation.kind), "A pool or a handle was misused.");
  }
  Json driver = {{"name", "leakreport"}, {"version", TENURE_VERSION}};
  for (const auto& [id, text] : rules) {
    driver["rules"].push_back({{"id", id}, {"shortDescription", message_of({text})}});
  }
  return {{"driver", driver}};
}

// What has no line of source is no result: services refuse those that have no location.
Json invocation_of(const Report& report) {
  Json notes = Json::array();
  const auto note = [&](const std::string& text) {
    notes.push_back({{"level", "warning"}, {"message", message_of({text})}});
  };
  for (const Run& run : report.runs) {
    if (run.too_short) note(run.path + " is too short to judge.");
  }
  for (const Warning& warning : report.warnings) note(warning.message);
  return {{"executionSuccessful", true}, {"toolExecutionNotifications", notes}};
}

}  // namespace

void write_sarif(std::ostream& out, const Report& report) {
  out << R"({"$schema":"https://json.schemastore.org/sarif-2.1.0.json","version":"2.1.0","runs":[{)"
      << "\n\"tool\":" << dump(tool_of(report)) << ",\n\"invocations\":["
      << dump(invocation_of(report)) << "],\n\"results\":[";
  // One by one, since a tree of them all would outweigh the capture.
  const char* separator = "\n";
  const auto write = [&](Json result, bool worse = false) {
    if (report.compared) result["baselineState"] = worse ? "updated" : "new";
    out << std::exchange(separator, ",\n") << dump(result);
  };
  for (const Finding& finding : report.findings) {
    write(result_of(finding), finding.change == Change::worse);
  }
  for (const Violation& violation : report.violations) {
    for (const Violation::Case& each : violation.cases) {
      std::vector<std::string> lines = absl::StrSplit(each.message, '\n');
      lines.front() = absl::StrFormat("%s in pool \"%s\", %s.", violation.kind, violation.pool,
                                      counted(each.count, "time"));
      write(result_of(printable(violation.kind), lines, location_of(each.site)));
    }
  }
  for (const Run& run : report.runs) {
    if (run.ended != "crash") continue;
    Json capture;
    capture["physicalLocation"]["artifactLocation"] = artifact_of(run.path);
    write(result_of("crash", {run.program + " crashed."}, capture));
  }
  out << "\n]}]}\n";
}

}  // namespace tenure::report
