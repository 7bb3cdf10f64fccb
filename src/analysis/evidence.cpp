#include "analysis/evidence.hpp"

#include <cmath>
#include <map>
#include <set>

#include "analysis/durations.hpp"

namespace tenure::analysis {
namespace {

Tick active_life(const Population& population, const Member& member) {
  return population.age(member) - member.idle;
}

template <class Measure>
Histogram histogram_of(const Members& members, Measure measure) {
  Histogram histogram{};
  for (const Member& member : members) ++histogram[bucket_of(measure(member))];
  return histogram;
}

// Far longer than objects of this kind rest and still stand a fair chance of being used again.
std::uint64_t patience_of(const Population& population) {
  const Histogram idle = histogram_of(population.members, [](const Member& m) { return m.idle; });
  return std::max<std::uint64_t>(3 * bucket_floor(point_of_no_return(population.rests, idle)), 8);
}

// When each batch of members began. Objects born together share their fate, and count as one case.
std::vector<Tick> occasions_of(const Members& members, Tick run) {
  std::vector<Tick> occasions;
  for (const Member& member : members) {
    if (occasions.empty() || member.born - occasions.back() > run / 100) {
      occasions.push_back(member.born);
    }
  }
  return occasions;
}

// A ring or a full cache whose traffic has stopped holds old objects, but they only replaced
// others.
bool only_replaced_others(const Population& population, const Members& members) {
  const Capture& capture = population.capture;
  const Tick from = before(members[members.size() / 2].born, capture.span_ticks);
  const capture::Span range =
      range_of(capture, population.group, from, before(population.now, capture.span_ticks));
  return 4 * std::uint64_t{range.high - range.low} < members.size();
}

// Drops the first objects that the site ever made: a start-up load, or the filling of a cache.
Members without_founders(const Population& population, const Members& members) {
  const Members& all = population.members;
  if (all.empty() || all.front().born > population.group.history.first_birth + 1) return members;
  // Founding goes on while two of these three hold.
  std::size_t count = 1;
  for (; count < all.size(); ++count) {
    const Tick born = all[count].born;
    const Tick earlier = before(born, population.capture.span_ticks);
    const bool unbroken = born - all[count - 1].born <= population.now / 32;
    const bool early = born <= population.now / 3;
    const bool alone =
        range_of(population.capture, population.group, earlier, earlier).high <= count;
    if (unbroken != early ? !alone : !early) break;
  }
  return those(members, [&](const Member& member) { return member.born > all[count - 1].born; });
}

std::size_t scopes_of(const Members& members) {
  std::set<std::uint16_t> distinct;
  for (const Member& member : members) distinct.insert(member.object->scope);
  return distinct.size();
}

}  // namespace

Members unused(const Population& population, const Members& members) {
  const std::uint64_t patience = patience_of(population);
  return those(members, [&](const Member& member) {
    return member.idle > patience &&
           member.idle > std::min(population.age(member) / 4, population.now / 8);
  });
}

Members without_tenants(const Population& population, const Members& members) {
  if (population.scope_lags[0] == 0) return members;
  const std::vector<capture::Scope>& scopes = population.capture.scopes;
  const std::uint64_t longest_life = bound_of(population.lifetimes, 0.99);
  std::map<std::uint16_t, bool> lasted_through;
  return those(members, [&](const Member& member) {
    const std::uint16_t id = member.object->scope;
    if (id == 0 || population.past_scope(member)) return true;
    if (!lasted_through.contains(id)) {
      Tick longest = 0;
      for (const capture::Scope& scope : scopes) {
        if (scope.ended > scopes[id].began || !scope.ended || scope.name != scopes[id].name)
          continue;
        longest = std::max(longest, before(*scope.ended, scope.began));
      }
      lasted_through[id] = longest != 0 && 2 * longest_life >= longest;
    }
    return !lasted_through[id];
  });
}

bool is_leased_while_needed(const Population& population, const Members& members) {
  const Histogram active =
      histogram_of(members, [&](const Member& member) { return active_life(population, member); });
  return bound_of(active, 0.25) > 8 ||
         (count_from(population.lifetimes) >= 10 &&
          bound_of(population.idle_at_death, 0.75) * 2 < bound_of(population.lifetimes, 0.75));
}

Veterans::Veterans(const Population& population, const Members& candidates) {
  const auto age_of = [&](const Member& member) { return population.age(member); };
  age = bucket_floor(point_of_no_return(population.lifetimes, histogram_of(candidates, age_of)));
  members = those(candidates, [&](const Member& member) { return age_of(member) >= age; });
}

bool keeps_rising(const Members& members, Tick horizon, std::size_t least_occasions,
                  Tick least_span) {
  const std::vector<Tick> occasions = occasions_of(members, horizon);
  if (occasions.size() < least_occasions) return false;
  const Tick first = members.front().born;
  const Tick span = members.back().born - first;
  Tick gap = 0;
  for (std::size_t i = 1; i < members.size(); ++i) {
    gap = std::max(gap, members[i].born - members[i - 1].born);
  }
  const Tick quiet = before(horizon, members.back().born);
  if (span < least_span || quiet > std::max(3.0 * gap, span / 6.0) || quiet > 1.2 * span)
    return false;

  // A cache fills ever more slowly. The first eighth is left out, as it may hold an initial load.
  const double whole = span + std::min<double>(quiet, gap);
  const auto born_from = [&](double share) {
    return static_cast<double>(members.end() - std::ranges::lower_bound(members,
                                                                        first + share * whole, {},
                                                                        &Member::born));
  };
  const double late = born_from(0.5);
  const double all = born_from(0.125);
  const double cases = std::min(all, static_cast<double>(occasions.size()));
  constexpr double steady = 0.5 / 0.875;
  const auto count = static_cast<double>(occasions.size());
  const auto late_occasions =
      static_cast<double>(occasions.end() - std::ranges::lower_bound(occasions, first + whole / 2));
  return late_occasions >= std::min(count / 4, count / 2 - 1.2 * std::sqrt(count)) &&
         late >= all * std::min(0.42, steady - 1.3 / std::sqrt(cases + 1));
}

bool is_growing(const Population& population, const Veterans& veterans, Tick play_ended,
                const Thresholds& thresholds) {
  const Members& members = veterans.members;
  // A level that has only run longer than the others has no object that is much older than theirs.
  if (members.empty() || 2 * std::uint64_t{population.age(members.front())} < 5 * veterans.age) {
    return false;
  }
  // The latest of their kind are too young, or too busy, to be veterans yet.
  const std::uint64_t settling =
      active_life(population, members[members.size() / 2]) + patience_of(population);
  const std::uint64_t latency =
      std::max(veterans.age, std::min<std::uint64_t>(settling, population.age(members.back())));
  Tick horizon = before(population.now, latency);
  if (members.back().born <= play_ended) horizon = std::min(horizon, play_ended);
  const bool goes_on =
      population.group.history.last_birth > members.back().born + population.now / 100;
  return keeps_rising(members, horizon, goes_on ? 3 : 4,
                      static_cast<Tick>(thresholds.growth_share * population.now));
}

bool keep_being_dropped(const Population& population, Members members,
                        const Thresholds& thresholds) {
  for (Member& member : members) member.born = population.now - member.idle;
  std::ranges::sort(members, {}, &Member::born);
  const Tick horizon =
      before(population.now, std::max<std::uint64_t>(patience_of(population), population.now / 8));
  return keeps_rising(members, horizon, 6,
                      static_cast<Tick>(thresholds.growth_share * population.now));
}

bool are_outliers(const Population& population, const Veterans& veterans,
                  const Thresholds& thresholds) {
  const Members members = without_founders(population, veterans.members);
  const std::uint64_t deaths = count_from(population.lifetimes);
  if (members.empty() || deaths < 3 || only_replaced_others(population, members)) return false;
  const std::uint64_t usual = std::max(veterans.age, bound_of(population.lifetimes, 0.9));
  const capture::History& history = population.group.history;

  // Where many died just short of the limit, lifetimes end sharply. A long tail has few there.
  const std::uint64_t near_limit =
      count_from(population.lifetimes, bucket_of(static_cast<Tick>(usual / 4)));
  const double sharpness =
      (std::log2(static_cast<double>(std::min(near_limit, history.occasions))) - 1) / 2;
  const double limit =
      std::max(thresholds.outlier_factor * static_cast<double>(usual), population.now / 64.0);
  double octaves = 0;
  for (const Tick born : occasions_of(members, population.now)) {
    octaves += std::max(std::log2((population.now - born) / limit), 0.0);
  }
  // Batches are few, but one that stays while later ones come and go is no longer in play.
  const bool overtaken = history.occasions >= 4 && near_limit >= 4 * history.occasions &&
                         before(history.last_birth, members.front().born) >= usual &&
                         population.age(veterans.members.front()) > limit;
  return sharpness * octaves >= 3 || overtaken;
}

Outlivers::Outlivers(const Population& population, const Members& candidates,
                     const Thresholds& thresholds) {
  const auto over_for = [&](const Member& member) { return *population.past_scope(member); };
  const Members past = those(candidates, [&](const Member& member) {
    return population.past_scope(member).value_or(0) > thresholds.scope_ticks;
  });
  // Clean-up may lag its scope a little. Objects that often die much later ignore scopes.
  const std::uint64_t lag =
      bucket_floor(point_of_no_return(population.scope_lags, histogram_of(past, over_for)));
  if (lag > std::max(thresholds.scope_ticks, population.now / 16)) return;
  const Members late =
      those(past, [&](const Member& member) { return over_for(member) > 4 * lag; });
  members = those(late, [&](const Member& member) { return member.idle >= over_for(member); });
  if (members.empty()) return;

  const std::vector<capture::Scope>& all = population.capture.scopes;
  scopes = scopes_of(members);
  std::size_t namesakes = 0;
  Tick last_end = 0;
  for (const capture::Scope& scope : all) {
    if (scope.name != all[members.back().object->scope].name) continue;
    ++namesakes;
    last_end = std::max(last_end, std::min(scope.ended.value_or(population.now), population.now));
  }

  const Members strays = unused(population, without_founders(population, members));
  // Where few of a site's objects fall into any scope, they do so by chance.
  const std::uint64_t in_scopes = count_from(population.scope_lags);
  const bool stand_out = !strays.empty() && in_scopes >= members.size() &&
                         2 * in_scopes >= count_from(population.lifetimes) &&
                         !only_replaced_others(population, members);
  against_habit = stand_out && (scopes_of(strays) > 1 ||
                                (namesakes > 3 && over_for(strays.front()) > population.now / 8));
  const bool revived = 10 * (late.size() - members.size()) > late.size();
  habitual = scopes > 1 && !revived &&
             keeps_rising(Veterans(population, candidates).members, last_end, 2, 0);
}

Members overdue(const Population& population, const Thresholds& thresholds) {
  const std::uint64_t allowed = thresholds.few_frames(population.capture);
  return those(population.members, [&](const Member& member) {
    const std::optional<Tick> due = population.capture.notes[member.object->note].due;
    return due && before(population.now, *due) > allowed;
  });
}

}  // namespace tenure::analysis
