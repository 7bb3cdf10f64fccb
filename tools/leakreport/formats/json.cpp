#include "formats/json.hpp"

#include <cmath>

#include "formats/formats.hpp"

namespace tenure::report {
namespace {

constexpr int kSchema = 1;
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

Site site_in(const Json& json) { return {json.at("file"), json.at("function"), json.at("line")}; }

std::vector<const Location*> stack_in(const Json& owner, Resolver& resolver) {
  std::vector<const Location*> stack;
  for (const Json& frame : owner.value("stack", Json::array())) {
    const Site site = site_in(frame);
    stack.push_back(
        resolver.intern({site.function, symbols::plain_name(site.function), site.file, site.line,
                         frame.value("module", ""), frame.value("offset", std::uint64_t{0})}));
  }
  return stack;
}

std::vector<Link> links_in(const Json& owner, const char* name) {
  std::vector<Link> links;
  for (const Json& link : owner.value(name, Json::array())) {
    links.push_back(
        {link.at("pool"), link.at("label"), site_in(link.at("site")), {}, link.at("count")});
    if (link.contains("held_at")) links.back().held_at = site_in(link["held_at"]);
  }
  return links;
}

Finding finding_in(const Json& json, Resolver& resolver) {
  Finding finding;
  finding.fingerprint = json.at("fingerprint");
  finding.build = json.value("build", "");
  finding.leak = json.at("verdict") == "leak";
  finding.evidence = json.value("evidence", finding.evidence);
  finding.pool = json.at("pool");
  finding.count = json.at("count");
  finding.bytes = json.at("bytes");
  finding.why = json.value("why", "");
  finding.site = site_in(json.at("site"));
  finding.run = json.value("capture", 0U);
  finding.missing_symbols = json.value("missing_symbols", "");
  finding.stack = stack_in(json, resolver);
  for (const Json& holder : json.value("holders", Json::array())) {
    finding.holders.push_back({site_in(holder), holder.at("function"), stack_in(holder, resolver),
                               holder.at("count"), links_in(holder, "chain")});
  }
  finding.loop = links_in(json, "loop");
  for (const Json& request : json.value("requests", Json::array())) {
    finding.requests.push_back({site_in(request), request.at("count")});
  }
  return finding;
}

Report report_in(const Json& json, Resolver& resolver) {
  if (json.at("schema") != kSchema)
    throw Error("its schema is " + dump(json.at("schema")) + ", not 1");
  Report report;
  for (const Json& run : json.at("captures")) {
    report.runs.push_back(
        {"", run.at("program"), run.at("ended"), run.at("frames"), run.at("seconds")});
  }
  const auto both = [&](const char* name, const char* known) {
    Json all = json.at(name);
    for (const Json& item : json.value(known, Json::array())) all.push_back(item);
    return all;
  };
  for (const Json& finding : both("findings", "known")) {
    report.findings.push_back(finding_in(finding, resolver));
    if (report.findings.back().run >= report.runs.size()) throw Error("a finding has no capture");
  }
  for (const Json& item : both("violations", "known_violations")) {
    Violation& violation = report.violations.emplace_back(
        Violation{item.at("kind"), item.at("pool"), item.at("count"), {}});
    for (const Json& each : item.at("cases"))
      violation.cases.push_back({site_in(each.at("site")), each.at("count"), ""});
  }
  return report;
}

}  // namespace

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

Report parse_baseline(const std::string& text, const std::string& file, Resolver& resolver) {
  const auto shallow = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    return depth < 16 ? true : throw Error("it is nested too deeply");
  };
  try {
    return report_in(Json::parse(text, shallow, true, true), resolver);
  } catch (const std::exception& error) {
    const std::string cause = error.what();
    throw Error(file + " is not a report from --format json: " +
                (cause.starts_with('[') ? cause.substr(cause.find(' ') + 1) : cause));
  }
}

}  // namespace tenure::report
