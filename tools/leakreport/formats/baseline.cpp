// Reads a report back from the JSON that json.cpp writes.
#include "formats/formats.hpp"
#include "formats/json.hpp"

namespace tenure::report {
namespace {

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
