#include "analysis/verdict.hpp"

#include <tuple>

#include "analysis/durations.hpp"

namespace tenure::analysis {
namespace {

void include(Members& members, const Members& more) {
  Members both;
  std::ranges::set_union(members, more, std::back_inserter(both), {}, &Member::order,
                         &Member::order);
  members = std::move(both);
}

void convict(Judgement& judgement, const Members& members) {
  include(judgement.members, members);
  judgement.leak |= !members.empty();
}

// The evidence that lies in a population's ages and uses, which needs a run of some length.
class Scales {
 public:
  Scales(const Population& population, Tick play_ended, const Thresholds& thresholds)
      : population_(population),
        thresholds_(thresholds),
        members_(those(population.members,
                       [&](const Member& m) { return !m.kept && !merely_waits(population, m); })),
        all_(population, members_),
        forgotten_(population, without_tenants(population, unused(population, members_))),
        outlivers_(population, members_, thresholds),
        visits_count_(!is_leased_while_needed(population, forgotten_.members)),
        all_growing_(is_growing(population, all_, play_ended, thresholds)),
        growing_(is_growing(population, forgotten_, play_ended, thresholds) ||
                 (all_growing_ && keep_being_dropped(population, forgotten_.members, thresholds))),
        outlier_(are_outliers(population, forgotten_, thresholds)) {}

  // Where there is a leak, what is only suspect is left out.
  void weigh(Judgement& judgement) const {
    add_leaks(judgement);
    if (!judgement.leak) add_suspects(judgement);
    judgement.evidence[kOutlier] = outlier_ || (outlivers_.against_habit && outlivers_.scopes == 1);
    if (judgement.leak ? growing_ : all_growing_) judgement.evidence[kGrowing] = true;
    judgement.evidence[kIdle] = !idle(judgement.members, judgement.leak ? 0.5 : 1).empty();
    if (outlivers_.scopes == 0) return;
    judgement.evidence[kOutlivedScope] = true;
    judgement.scopes = outlivers_.scopes;
    judgement.scope_name = population_.capture.scopes[outlivers_.members.back().object->scope].name;
  }

 private:
  // Those that have been idle for this part of the threshold.
  Members idle(const Members& members, double part) const {
    if (!population_.group.hears_uses) return {};
    return those(members, [&](const Member& member) {
      return member.idle >= thresholds_.idle_share * part * population_.now &&
             !(member.swept && visits_count_) && !merely_waits(population_, member);
    });
  }

  void add_leaks(Judgement& judgement) const {
    const bool accumulates = growing_ && !idle(forgotten_.members, 0.5).empty();
    // With no word of uses, a lone old object may be the buffer that a container grew into.
    const bool strays = outlier_ && (population_.group.hears_uses || growing_);
    if (accumulates || strays) convict(judgement, forgotten_.members);
    if (outlivers_.against_habit || outlivers_.habitual) convict(judgement, outlivers_.members);
  }

  void add_suspects(Judgement& judgement) const {
    if (all_growing_) include(judgement.members, all_.members);
    include(judgement.members, idle(members_, 1));
    include(judgement.members, outlivers_.members);
    if (outlier_) include(judgement.members, forgotten_.members);
  }

  const Population& population_;
  const Thresholds& thresholds_;
  Members members_;
  Veterans all_, forgotten_;
  Outlivers outlivers_;
  bool visits_count_, all_growing_, growing_, outlier_;
};

Judgement blank_for(const Population& population) {
  Judgement judgement;
  judgement.moment = population.now;
  judgement.lifetimes = population.lifetimes;
  return judgement;
}

void add_cycles(const Population& population, Cycles& cycles, const Thresholds& thresholds,
                Judgement& judgement) {
  const Tick now = population.now;
  Members trapped = cycles.among(population.members, now);
  // A clean-up may let go of a loop and then break it, or break it a little before it dies.
  if (now != population.capture.end) {
    const auto lead = std::min<std::uint64_t>(thresholds.few_frames(population.capture), now / 8);
    const Members earlier = cycles.among(population.members, before(now, lead));
    if (earlier.empty()) return;
    include(trapped, earlier);
  }
  if (trapped.empty()) return;
  judgement.evidence[kCycle] = true;
  convict(judgement, trapped);
  judgement.trapped = std::move(trapped);
}

void add_backlog(const Population& population, capture::Chore chore, const Thresholds& thresholds,
                 Judgement& judgement) {
  Backlog backlog(population, chore, thresholds);
  if (backlog.members.empty()) return;
  judgement.evidence[std::size_t{kUncollected} + chore] = true;
  if (backlog.rising) judgement.evidence[kGrowing] = true;
  judgement.leak |= backlog.leak;
  include(judgement.members, backlog.members);
  judgement.backlogs[chore] = std::move(backlog);
}

}  // namespace

std::optional<Judgement> judge(const Moments& moments, Cycles& cycles,
                               const Thresholds& thresholds) {
  const bool long_enough = moments.last.capture.end >= thresholds.shortest_run;
  const auto judge_at = [&](const Population& population) {
    Judgement judgement = blank_for(population);
    convict(judgement, overdue(population, thresholds));
    judgement.evidence[kOverdue] = judgement.leak;
    add_cycles(population, cycles, thresholds, judgement);
    if (!long_enough) return judgement;
    for (const auto chore : {capture::kCollect, capture::kFlush, capture::kConstruct}) {
      add_backlog(population, chore, thresholds, judgement);
    }
    if (!population.members.empty()) {
      Scales(population, moments.play_ended, thresholds).weigh(judgement);
    }
    return judgement;
  };

  Judgement worst = judge_at(moments.last);
  const auto consider = [&](Judgement earlier) {
    if (std::tuple(earlier.leak, earlier.members.size()) >
        std::tuple(worst.leak, worst.members.size())) {
      worst = std::move(earlier);
    }
  };
  if (moments.before_cleanup) consider(judge_at(*moments.before_cleanup));
  if (moments.before_flush && long_enough) {
    Judgement earlier = blank_for(*moments.before_flush);
    add_backlog(*moments.before_flush, capture::kFlush, thresholds, earlier);
    consider(std::move(earlier));
  }
  if (worst.members.empty()) return std::nullopt;
  return worst;
}

}  // namespace tenure::analysis
