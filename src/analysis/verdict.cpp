#include "analysis/verdict.hpp"

#include <tuple>

#include "analysis/moments.hpp"

namespace tenure::analysis {
namespace {

void include(Members& members, const Members& more) {
  Members both;
  std::ranges::set_union(members, more, std::back_inserter(both), {}, &Member::order,
                         &Member::order);
  members = std::move(both);
}

// All but `overdue` needs a run of some length.
void weigh(const Population& population, Tick play_ended, const Thresholds& thresholds,
           Judgement& judgement) {
  const Members members = those(population.members, [](const Member& m) { return !m.kept; });
  const Veterans forgotten(population, without_tenants(population, unused(population, members)));
  const bool hears_uses = population.group.hears_uses;
  const bool visits_count = !is_leased_while_needed(population, forgotten.members);
  const auto idle_for = [&](double share) {
    return [&, share](const Member& member) {
      return hears_uses && member.idle >= share * population.now && !(member.swept && visits_count);
    };
  };

  const Veterans all(population, members);
  const bool all_growing = is_growing(population, all, play_ended, thresholds);
  const bool growing =
      is_growing(population, forgotten, play_ended, thresholds) ||
      (all_growing && keep_being_dropped(population, forgotten.members, thresholds));
  const bool outlier = are_outliers(population, forgotten, thresholds);
  const bool idle = std::ranges::any_of(forgotten.members, idle_for(thresholds.idle_share / 2));
  const Outlivers outlivers(population, members, thresholds);
  const bool accumulates = growing && idle;
  const bool breaks_scopes = outlivers.against_habit || outlivers.habitual;

  // With no word of uses, a lone old object may be the buffer that a container grew into.
  const bool strays = outlier && (hears_uses || growing);

  if (accumulates || strays) include(judgement.members, forgotten.members);
  if (breaks_scopes) include(judgement.members, outlivers.members);
  judgement.leak = !judgement.members.empty();
  judgement.evidence[kOutlier] = outlier || (outlivers.against_habit && outlivers.scopes == 1);
  judgement.evidence[kGrowing] = growing;
  if (!judgement.leak) {
    judgement.evidence[kGrowing] = all_growing;
    if (all_growing) include(judgement.members, all.members);
    include(judgement.members, those(members, idle_for(thresholds.idle_share)));
    include(judgement.members, outlivers.members);
    if (outlier) include(judgement.members, forgotten.members);
  }
  if (outlivers.scopes != 0) {
    judgement.evidence[kOutlivedScope] = true;
    judgement.scopes = outlivers.scopes;
    judgement.scope_name = population.capture.scopes[outlivers.members.back().object->scope].name;
  }
  judgement.evidence[kIdle] = std::ranges::any_of(
      judgement.members, idle_for(thresholds.idle_share / (judgement.leak ? 2 : 1)));
}

Judgement judge_at(const Population& population, Tick play_ended, const Thresholds& thresholds) {
  Judgement judgement;
  judgement.moment = population.now;
  judgement.lifetimes = population.lifetimes;
  judgement.members = overdue(population, thresholds);
  judgement.leak = judgement.evidence[kOverdue] = !judgement.members.empty();
  if (population.capture.end >= thresholds.shortest_run) {
    weigh(population, play_ended, thresholds, judgement);
  }
  return judgement;
}

}  // namespace

std::optional<Judgement> judge(const Capture& capture, const Group& group, Tick play_ended,
                               const Thresholds& thresholds) {
  if (group.objects.empty()) return std::nullopt;
  Judgement worst = judge_at({capture, group, capture.end}, play_ended, thresholds);
  if (const std::optional<Tick> moment = before_cleanup(capture, group, play_ended)) {
    Judgement earlier = judge_at({capture, group, *moment}, play_ended, thresholds);
    if (std::tuple(earlier.leak, earlier.members.size()) >
        std::tuple(worst.leak, worst.members.size())) {
      worst = std::move(earlier);
    }
  }
  if (worst.members.empty()) return std::nullopt;
  return worst;
}

}  // namespace tenure::analysis
