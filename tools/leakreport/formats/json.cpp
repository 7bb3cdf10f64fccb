#include "formats/json.hpp"

#include <cmath>

#include "formats/formats.hpp"

namespace tenure::report {
namespace {

constexpr const char* kChanges[] = {"", "new", "worse", "same", "fixed"};

double rounded(double seconds) { return std::round(seconds * 1e6) / 1e6; }

template <class Items, class Convert>
Json array_of(const Items& items, Convert convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

Json json_of(const Site& site) {
  return {{"file", site.file}, {"line", site.line}, {"function", site.function}};
}

Json frame_json(const Location* frame) {
  Json json = json_of({frame->file, frame->function, frame->line});
  json["module"] = frame->module;
  if (frame->file.empty()) json["offset"] = frame->offset;
  return json;
}

Json link_json(const Link& link) {
  Json json = {{"pool", link.pool},
               {"label", link.label},
               {"count", link.count},
               {"site", json_of(link.site)}};
  if (link.held_at) json["held_at"] = json_of(*link.held_at);
  return json;
}

Json counted_json(const Site& site, std::uint64_t count) {
  Json json = json_of(site);
  json["count"] = count;
  return json;
}

Json holder_json(const Holder& holder) {
  Json json = counted_json(holder.site, holder.count);
  json["stack"] = array_of(holder.stack, frame_json);
  json["chain"] = array_of(holder.chain, link_json);
  return json;
}

Json violation_json(const Violation& violation) {
  const auto one = [](const Violation::Case& each) -> Json {
    return {{"site", json_of(each.site)}, {"count", each.count}, {"message", each.message}};
  };
  return {{"kind", violation.kind},
          {"pool", violation.pool},
          {"count", violation.count},
          {"cases", array_of(violation.cases, one)}};
}

// Without its stack.
Json outline(const Finding& finding) {
  const auto example = [](const Example& e) -> Json {
    return {{"label", e.label},
            {"age_frames", e.age_frames},
            {"age_seconds", rounded(e.age_seconds)},
            {"idle_frames", e.idle_frames},
            {"idle_seconds", rounded(e.idle_seconds)}};
  };
  Json json;
  json["fingerprint"] = finding.fingerprint;
  json["verdict"] = finding.leak ? "leak" : "suspect";
  json["evidence"] = finding.evidence;
  json["pool"] = finding.pool;
  json["count"] = finding.count;
  json["bytes"] = finding.bytes;
  json["why"] = finding.why;
  json["site"] = json_of(finding.site);
  json["holders"] = array_of(finding.holders, holder_json);
  if (!finding.loop.empty()) json["loop"] = array_of(finding.loop, link_json);
  for (const auto& [site, count] : finding.requests) {
    json["requests"].push_back(counted_json(site, count));
  }
  json["examples"] = array_of(finding.examples, example);
  json["build"] = finding.build;
  json["runs"] = finding.runs;
  if (finding.change != Change::fixed) json["capture"] = finding.run;
  if (finding.change != Change::none) json["change"] = kChanges[static_cast<int>(finding.change)];
  if (finding.previous_count != 0) json["previous_count"] = finding.previous_count;
  if (!finding.missing_symbols.empty()) json["missing_symbols"] = finding.missing_symbols;
  return json;
}

// Without its findings.
Json outline(const Report& report) {
  Json json;
  json["schema"] = kSchema;
  json["captures"] = array_of(report.runs, [](const Run& run) -> Json {
    return {{"program", run.program},          {"frames", run.frames},
            {"seconds", rounded(run.seconds)}, {"ended", run.ended},
            {"too_short", run.too_short},      {"path", run.path}};
  });
  json["pools"] = array_of(report.pools, [](const PoolTotals& pool) -> Json {
    return {{"name", pool.name},
            {"created", pool.created},
            {"peak", pool.peak},
            {"unknown_ids", pool.unknown_ids}};
  });
  json["violations"] = array_of(report.violations, violation_json);
  if (report.compared) json["known_violations"] = array_of(report.known_violations, violation_json);
  json["warnings"] = array_of(report.warnings, [](const Warning& warning) -> Json {
    return {{"kind", warning.kind}, {"message", warning.message}};
  });
  json["suppressions"] = array_of(report.suppressions, [](const Suppression& line) -> Json {
    return {{"pattern", line.pattern},
            {"place", line.place},
            {"findings", line.findings},
            {"count", line.count},
            {"bytes", line.bytes}};
  });
  return json;
}

// One finding at a time, each frame dumped once: a tree of them all would outweigh the capture.
void write_findings(std::ostream& out, const char* name, const std::vector<Finding>& findings) {
  std::map<const Location*, std::string> frames;
  out << ",\n  \"" << name << "\": [";
  for (const Finding& finding : findings) {
    std::string text = dump(outline(finding));
    text.back() = ',';
    out << (&finding == findings.data() ? "\n    " : ",\n    ") << text << "\"stack\":[";
    for (const Location* const& frame : finding.stack) {
      std::string& dumped = frames[frame];
      if (dumped.empty()) dumped = dump(frame_json(frame));
      out << (&frame == finding.stack.data() ? "" : ",") << dumped;
    }
    out << "]}";
  }
  out << (findings.empty() ? "]" : "\n  ]");
}

}  // namespace

void write_json(std::ostream& out, const Report& report) {
  const std::string start = dump(outline(report), 2);
  out << start.substr(0, start.rfind('\n'));
  write_findings(out, "findings", report.findings);
  if (report.compared) {
    write_findings(out, "known", report.known);
    write_findings(out, "fixed", report.fixed);
  }
  out << "\n}\n";
}

}  // namespace tenure::report
