#include "examine.hpp"

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <set>

#include "analysis/forecast.hpp"
#include "holders.hpp"
#include "merge.hpp"
#include "suppressions.hpp"
#include "symbols/printable.hpp"
#include "words.hpp"

namespace tenure::report {
namespace {

using analysis::Group;
using analysis::Judgement;
using analysis::Member;
using analysis::Members;
using capture::Capture;

constexpr std::size_t kCurvePoints = 64;
constexpr std::size_t kExamples = 3;
constexpr const char* kEndings[] = {"checkpoint", "exit", "violation", "crash"};

// The first mark of that name from `earliest` on. "name#3" is the third of them all.
Tick find_mark(const Capture& capture, const std::string& name, Tick earliest) {
  std::vector<capture::Mark> marks = capture.marks;
  std::ranges::stable_sort(marks, {}, &capture::Mark::tick);
  std::map<std::string, int> seen;
  for (const capture::Mark& mark : marks) {
    const bool numbered = name == absl::StrFormat("%s#%d", mark.name, ++seen[mark.name]);
    if ((numbered || name == mark.name) && mark.tick >= earliest) return mark.tick;
  }
  const auto quote = [](std::string* out, const auto& entry) { *out += '"' + entry.first + '"'; };
  throw Error(absl::StrFormat("no mark \"%s\"%s; the capture has %s", name,
                              earliest != 0 ? " after the one given to --from" : "",
                              seen.empty() ? "no marks" : absl::StrJoin(seen, ", ", quote)));
}

class Examiner {
 public:
  Examiner(const Capture& capture, const Question& question, Resolver& resolver)
      : capture_(capture),
        question_(question),
        resolver_(resolver),
        origins_(resolver.resolve(capture)),
        groups_(analysis::make_groups(capture, origins_.of_stack)),
        play_ended_(analysis::end_of_play(capture, groups_)),
        cycles_(capture),
        namer_(capture, origins_, resolver),
        growth_(capture.pools.size()),
        live_(capture.pools.size()) {}

  Report run() && {
    const bool too_short = capture_.end < question_.thresholds.shortest_run;
    report_.runs = {{"", std::string(symbols::base_name(capture_.program)),
                     kEndings[static_cast<int>(capture_.ending)],
                     capture_.counts_frames ? capture_.end : 0, capture_.seconds, too_short}};
    if (question_.from || question_.to) set_window();
    if (question_.wants_timeline) {
      report_.timeline = {capture_.end, capture_.span_ticks, {}, capture_.scopes, capture_.marks};
      report_.timeline->holdings.reserve(groups_.size());
    }
    report_.findings.reserve(groups_.size());
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      if (question_.is_about(origins_.distinct[i].pool))
        add_group(groups_[i], origins_.distinct[i]);
    }
    add_pools();
    add_faults();
    if (!too_short) add_forecasts();
    return std::move(report_);
  }

 private:
  void set_window() {
    if (question_.from) first_ = find_mark(capture_, *question_.from, 0);
    // Time goes by ticks, so a mark stands at the start of its own.
    last_ = question_.to ? std::max(first_ + 1, find_mark(capture_, *question_.to, first_)) - 1
                         : capture_.end;
    const auto name = [](const auto& mark, const char* other) {
      return mark ? '"' + *mark + '"' : other;
    };
    report_.window =
        "between " + name(question_.from, "the start") + " and " + name(question_.to, "the end");
  }

  // Of a leak, only the part that was created in the window. Anything else from it is a suspect.
  std::optional<Judgement> within_window(const analysis::Population& population,
                                         const std::optional<Judgement>& whole) const {
    const auto inside = [&](const Member& m) { return m.born >= first_ && m.born <= last_; };
    Judgement part = whole.value_or(Judgement());
    part.members = analysis::those(part.members, inside);
    if (part.members.empty()) part = {};
    if (!part.leak) {
      part.moment = population.now;
      part.lifetimes = population.lifetimes;
      part.members = analysis::those(population.members, inside);
    }
    return part.members.empty() ? std::nullopt : std::optional(part);
  }

  void add_group(const Group& group, const Origin& origin) {
    const analysis::Moments moments(capture_, group, play_ended_);
    std::optional<Judgement> judgement = analysis::judge(moments, cycles_, question_.thresholds);
    const std::uint32_t pool = capture_.stacks[group.stack].pool;
    const Tick moment = judgement ? judgement->moment : play_ended_;
    live_[pool] += analysis::range_of(capture_, group, moment, moment).high;
    if (judgement) {
      // What waits for flush() is not live, and counts only against a limit of slots.
      const std::size_t waiting = judgement->backlogs[capture::kFlush].members.size();
      const bool fills = capture_.pools[pool].has(capture::kLimitsSlots);
      if (fills) live_[pool] += waiting;
      if (fills || 2 * waiting < judgement->members.size()) {
        growth_[pool] += analysis::growth_rate(*judgement);
      }
    }

    if (!report_.window.empty()) judgement = within_window(moments.in_play(), judgement);
    if (judgement) report_.findings.push_back(make_finding(origin, *judgement));
    if (judgement && !origin.missing_symbols.empty()) {
      warn("no-symbols", origin.missing_symbols,
           "Callers are missing: " + origin.missing_symbols + ". If it has moved, use --binaries.");
    }
    if (report_.timeline) {
      const Members& held = moments.in_play().members;
      report_.timeline->holdings.push_back(
          {origin, held.size(), bytes_of(held), group.history.live});
    }
  }

  std::uint64_t bytes_of(const Members& members) const {
    std::uint64_t bytes = 0;
    for (const Member& member : members) bytes += analysis::bytes_of(capture_, *member.object);
    return bytes;
  }

  Finding make_finding(const Origin& origin, const Judgement& judgement) {
    const Members& members = judgement.members;
    Finding finding;
    static_cast<Origin&>(finding) = origin;
    finding.leak = judgement.leak;
    for (std::size_t i = 0; i < judgement.evidence.size(); ++i) {
      if (judgement.evidence[i]) finding.evidence.emplace_back(analysis::kEvidenceNames[i]);
    }
    finding.count = members.size();
    finding.bytes = bytes_of(members);
    finding.since = members.front().born;
    finding.why = explain(capture_, judgement);
    if (const double growth = analysis::growth_rate(judgement); growth > 0)
      finding.rate = rate(capture_, growth);
    finding.examples = examples_of(judgement);
    finding.holders = namer_.holders(judgement);
    finding.loop = namer_.loop(judgement);
    finding.requests = namer_.requests(judgement);
    for (std::uint64_t point = 1; point <= kCurvePoints; ++point) {
      const auto born =
          std::ranges::upper_bound(members, point * capture_.end / kCurvePoints, {}, &Member::born);
      finding.curve.push_back(static_cast<std::uint32_t>(born - members.begin()));
    }
    for (const Member& member : members)
      ++finding.ages[capture::bucket_of(judgement.moment - member.born)];
    finding.lifetimes = judgement.lifetimes;
    return finding;
  }

  // The oldest with each of the first few labels; without labels, just the oldest.
  std::vector<Example> examples_of(const Judgement& judgement) const {
    std::vector<Example> examples;
    const Tick now = judgement.moment;
    const auto add = [&](const Member& member) {
      const Tick frames = capture_.counts_frames ? 1 : 0;
      examples.push_back({capture_.notes[member.object->note].label, frames * (now - member.born),
                          frames * member.idle, capture_.seconds_between(member.born, now),
                          capture_.seconds_between(now - member.idle, now)});
    };
    for (const Member& member : judgement.members) {
      const std::string& label = capture_.notes[member.object->note].label;
      if (!label.empty() && std::ranges::count(examples, label, &Example::label) == 0) add(member);
      if (examples.size() == kExamples) break;
    }
    if (examples.empty()) add(judgement.members.front());
    return examples;
  }

  void add_pools() {
    std::map<std::string, PoolTotals> totals;
    for (const capture::Pool& pool : capture_.pools) {
      totals[pool.name].add({pool.name, pool.created, pool.peak, pool.unknown_ids}, true);
    }
    for (const auto& [name, pool] : totals) {
      if (!question_.is_about(name)) continue;
      report_.pools.push_back(pool);
      if (pool.unknown_ids == 0) continue;
      warn("unknown-ids", name,
           absl::StrFormat(
               "Tracker \"%s\" had %s about an id that was not live, or that created one twice.",
               name, counted(pool.unknown_ids, "call")));
    }
  }

  void add_faults() {
    for (const capture::Violation& fault : capture_.violations) {
      if (!question_.is_about(fault.pool)) continue;
      const Site site = resolver_.relocated(capture_.sites[fault.site]);
      const std::uint64_t count = std::max<std::uint64_t>(fault.count, 1);
      add_violation(report_.violations,
                    {fault.kind, fault.pool, count, {{site, count, fault.message}}});
    }
    for (const capture::LongLease& lease : capture_.long_leases) {
      if (!question_.is_about(lease.pool) ||
          lease.ticks < question_.thresholds.few_frames(capture_))
        continue;
      const std::string where = place(resolver_.relocated(capture_.sites[lease.site]));
      warn("long-lease", lease.pool + " " + where,
           absl::StrFormat("A lease on pool \"%s\", opened at %s, stayed open for %s.", lease.pool,
                           where, duration(capture_, lease.ticks)));
    }
  }

  void add_forecasts() {
    const auto in = [&](double ticks) {
      const double seconds =
          ticks * capture_.seconds_between(0, capture_.end) / std::max<Tick>(capture_.end, 1);
      return duration(capture_, ticks) +
             (capture_.counts_frames ? " (" + duration(seconds) + ")" : "");
    };
    for (std::size_t i = 0; i < capture_.pools.size(); ++i) {
      const capture::Pool& pool = capture_.pools[i];
      if (!question_.is_about(pool.name)) continue;
      if (const auto ticks = analysis::time_to_fill(capture_, pool, live_[i], growth_[i])) {
        warn("will-fill", pool.name,
             absl::StrFormat("At this rate pool \"%s\" will be full, with %s objects, in %s.",
                             pool.name, number(pool.limit), in(*ticks)));
      }
      if (const auto ticks = analysis::time_to_wear_out(capture_, pool)) {
        warn(
            "will-wear-out", pool.name,
            absl::StrFormat("At this rate pool \"%s\" will wear out its %s handles in %s. Give its "
                            "handle more generation bits.",
                            pool.name, number(pool.handles), in(*ticks)));
      }
    }
  }

  void warn(const char* kind, const std::string& about, const std::string& message) {
    add_warning(report_.warnings, {kind, about, message});
  }

  const Capture& capture_;
  const Question& question_;
  Resolver& resolver_;
  Origins origins_;
  std::vector<Group> groups_;
  Tick play_ended_;
  analysis::Cycles cycles_;
  HolderNamer namer_;
  Tick first_ = 0, last_ = 0;        // of the window
  std::vector<double> growth_;       // by pool
  std::vector<std::uint64_t> live_;  // by pool
  Report report_;
};

}  // namespace

bool Question::is_about(const std::string& pool) const {
  return pools.empty() || std::ranges::any_of(pools, [&](const std::string& pattern) {
           return matches_wildcards(pattern, pool);
         });
}

Report examine(const Capture& capture, const Question& question, Resolver& resolver) {
  return Examiner(capture, question, resolver).run();
}

}  // namespace tenure::report
