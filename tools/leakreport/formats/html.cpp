// One page that works offline: the files in page/, with the report as JSON. page/report.js has the
// types of that data.
#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <cmath>
#include <map>
#include <span>

#include "formats/formats.hpp"
#include "formats/json.hpp"
#include "formats/source_file.hpp"
#include "page/page.hpp"
#include "symbols/printable.hpp"
#include "words.hpp"

namespace tenure::report {
namespace {

constexpr std::string_view kDataTag = R"(<script id="report" type="application/json">)";
constexpr const char* kChanges[] = {"", "new", "worse", "known", "fixed"};
constexpr std::uint32_t kLinesAround = 2;

std::vector<std::uint64_t> trimmed(const capture::Histogram& histogram) {
  std::vector<std::uint64_t> counts(histogram.begin(), histogram.end());
  while (!counts.empty() && counts.back() == 0) counts.pop_back();
  return counts;
}

std::string length_of(const Run& run, Tick frames, double seconds) {
  return run.frames != 0 ? counted(frames, "frame") : duration(seconds);
}

class Data {
 public:
  Data(std::ostream& out, const Report& report) : out_(out), report_(report) {}

  void write() {
    out_ << "{\"summary\":";
    put(summary(report_));
    write_inputs();
    write_violations();
    list("findings", [&] {
      for (const auto* findings : {&report_.findings, &report_.known, &report_.fixed}) {
        for (const Finding& finding : *findings) item(finding_json(finding));
      }
    });
    write_timeline(report_.timeline.value());
    write_places();
    out_ << '}';
  }

 private:
  // With no '<' in it, nothing can end the element that the data is in.
  void put(const Json& json) { out_ << absl::StrReplaceAll(dump(json), {{"<", "\\u003c"}}); }

  // Items go out one by one, since a tree of 10,000 sites would outweigh the capture.
  template <class WriteItems>
  void list(const char* name, WriteItems write_items) {
    out_ << ",\n\"" << name << "\":[";
    separator_ = "";
    write_items();
    out_ << ']';
  }

  void item(const Json& json) {
    out_ << std::exchange(separator_, ",\n");
    put(json);
  }

  std::size_t index_of(const Location* frame) {
    const auto [entry, is_new] = indices_.try_emplace(frame, places_.size());
    if (is_new) places_.push_back(frame);
    return entry->second;
  }

  std::size_t index_of(const Site& site) {
    const Location frame{site.function, site.function, site.file, site.line, "", 0};
    return index_of(
        &sites_.try_emplace({site.line, site.file, site.function}, frame).first->second);
  }

  Json stack_json(const Site& site, const std::vector<const Location*>& callers) {
    std::vector<std::size_t> stack = {index_of(site)};
    for (const Location* frame : callers) stack.push_back(index_of(frame));
    return stack;
  }

  Json links_json(const std::vector<Link>& links) {
    Json all = Json::array();
    for (const Link& link : links) {
      all.push_back({{"objects", objects_of(link)}, {"created", index_of(link.site)}});
      if (link.held_at) all.back()["held"] = index_of(*link.held_at);
    }
    return all;
  }

  Json origin_json(const Origin& origin, std::uint64_t count, std::uint64_t bytes) {
    Json json;
    json["fingerprint"] = printable(origin.fingerprint);
    json["pool"] = printable(origin.pool);
    json["stack"] = stack_json(origin.site, origin.stack);
    json["count"] = count;
    json["bytes"] = bytes;
    return json;
  }

  Json finding_json(const Finding& finding) {
    // A fixed finding is from a run that this report does not have.
    const bool fixed = finding.change == Change::fixed;
    const std::size_t run = fixed ? 0 : finding.run;
    Json json = origin_json(finding, finding.count, finding.bytes);
    json["leak"] = finding.leak;
    json["change"] = kChanges[static_cast<int>(finding.change)];
    json["previousCount"] = finding.previous_count;
    json["headline"] = headline(finding);
    json["why"] = printable(finding.why);
    json["rate"] = finding.rate;
    json["evidence"] = finding.evidence;
    json["since"] = finding.since;
    json["curve"] = fixed ? Json::array() : Json(finding.curve);
    json["ages"] = trimmed(finding.ages);
    json["lifetimes"] = trimmed(finding.lifetimes);
    json["run"] = run;
    json["runs"] = finding.runs;
    Json& holders = json["holders"] = Json::array();
    for (const Holder& holder : finding.holders) {
      holders.push_back({{"stack", stack_json(holder.site, holder.stack)},
                         {"count", holder.count},
                         {"chain", links_json(holder.chain)}});
    }
    json["loop"] = links_json(finding.loop);
    Json& requests = json["requests"] = Json::array();
    for (const auto& [site, count] : finding.requests) {
      requests.push_back({{"place", index_of(site)}, {"count", count}});
    }
    Json& examples = json["examples"] = Json::array();
    for (const Example& e : finding.examples) {
      examples.push_back({{"label", printable(e.label)},
                          {"age", length_of(report_.runs[run], e.age_frames, e.age_seconds)},
                          {"idle", length_of(report_.runs[run], e.idle_frames, e.idle_seconds)}});
    }
    return json;
  }

  void write_inputs() {
    list("runs", [&] {
      for (const Run& run : report_.runs) {
        const double ticks = run.frames != 0 ? run.frames : run.seconds / capture::kSecondsPerTick;
        const bool drawn = &run == report_.runs.data();
        item({{"path", printable(run.path)},
              {"ended", run.ended},
              {"length", length_of(run, run.frames, run.seconds)},
              {"tooShort", run.too_short},
              {"ticks", drawn ? report_.timeline->end : std::round(ticks)},
              {"secondsPerTick", run.frames != 0 ? 0 : capture::kSecondsPerTick}});
      }
    });
    list("warnings", [&] {
      for (const Warning& warning : report_.warnings) item(printable(warning.message));
    });
    list("suppressions", [&] {
      for (const Suppression& line : report_.suppressions) {
        item({{"pattern", printable(line.pattern)},
              {"place", printable(line.place)},
              {"findings", line.findings},
              {"bytes", line.bytes}});
      }
    });
  }

  void write_violations() {
    const auto add = [&](const Violation& violation, bool known) {
      for (const Violation::Case& each : violation.cases) {
        std::vector<std::string> lines = absl::StrSplit(each.message, '\n', absl::SkipEmpty());
        std::ranges::transform(lines, lines.begin(), printable);
        item({{"kind", printable(violation.kind)},
              {"pool", printable(violation.pool)},
              {"count", each.count},
              {"known", known},
              {"lines", lines},
              {"place", index_of(each.site)}});
      }
    };
    list("violations", [&] {
      for (const Violation& violation : report_.violations) add(violation, false);
      for (const Violation& violation : report_.known_violations) add(violation, true);
    });
  }

  void write_timeline(const Timeline& timeline) {
    const std::size_t spans = std::min<std::size_t>(
        (std::max<Tick>(timeline.end, 1) - 1) / timeline.span_ticks + 1, capture::kSeriesLength);
    out_ << ",\n\"spans\":" << spans << ",\"spanTicks\":" << timeline.span_ticks;
    list("buckets", [&] {
      for (std::size_t i = 0; i < capture::kBuckets; ++i) item(capture::bucket_floor(i));
    });
    list("holdings", [&] {
      for (const Holding& holding : timeline.holdings) {
        Json json = origin_json(holding, holding.count, holding.bytes);
        Json& live = json["live"];
        for (const capture::Span span : std::span(holding.live).first(spans)) {
          live.push_back(span.high);
        }
        item(json);
      }
    });
    list("scopes", [&] {
      for (std::size_t i = 1; i < timeline.scopes.size(); ++i) {  // 0 stands for none
        const auto& [name, began, ended] = timeline.scopes[i];
        item({{"name", printable(name)}, {"from", began}, {"to", ended.value_or(timeline.end)}});
      }
    });
    std::vector<capture::Mark> marks = timeline.marks;
    std::ranges::stable_sort(marks, {}, &capture::Mark::tick);
    list("marks", [&] {
      for (const auto& [name, tick] : marks) item({{"name", printable(name)}, {"at", tick}});
    });
  }

  void write_places() {
    // By file, so that each is read once and only one is held.
    std::map<std::string_view, std::vector<std::size_t>> by_file;
    for (std::size_t i = 0; i < places_.size(); ++i) by_file[places_[i]->file].push_back(i);
    std::vector<SourceFile::Lines> sources(places_.size());
    for (const auto& [path, indices] : by_file) {
      const SourceFile file(path);
      for (const std::size_t i : indices) sources[i] = file.around(places_[i]->line, kLinesAround);
    }
    list("places", [&] {
      for (std::size_t i = 0; i < places_.size(); ++i) {
        const Location& frame = *places_[i];
        const bool unknown = frame.line == 0 && frame.module.empty();
        Json json = {{"where", unknown ? place(Site()) : place(frame)},
                     {"name", printable(frame.name)},
                     {"signature", printable(frame.function)},
                     {"line", frame.line}};
        if (!sources[i].empty()) json["source"] = sources[i];
        item(json);
      }
    });
  }

  std::ostream& out_;
  const Report& report_;
  const char* separator_ = "";
  std::vector<const Location*> places_;
  absl::flat_hash_map<const Location*, std::size_t> indices_;  // in places_
  std::map<std::tuple<std::uint32_t, std::string, std::string>, Location> sites_;
};

}  // namespace

void write_html(std::ostream& out, const Report& report) {
  const std::size_t gap = kPage.find(kDataTag) + kDataTag.size();
  out << kPage.substr(0, gap);
  Data(out, report).write();
  out << kPage.substr(gap);
}

}  // namespace tenure::report
