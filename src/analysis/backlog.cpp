#include "analysis/backlog.hpp"

#include "analysis/durations.hpp"
#include "analysis/holders.hpp"

namespace tenure::analysis {
namespace {

constexpr std::uint64_t kRegularOccasions = 8;  // fewer make no habit to bet on

struct Waiter {
  Member member;
  Tick since;
};

std::vector<Waiter> waiters_of(const Population& population, capture::Chore chore) {
  const Capture& capture = population.capture;
  const Tick now = population.now;
  std::vector<Waiter> waiters;
  if (chore == capture::kFlush) {
    for (const Object* object : population.group.deferred) {
      if (object->died >= now || capture.ties[object->ties].flushed < now) continue;
      waiters.push_back({{object, object->born, now - object->used, false, false}, object->died});
    }
  }
  for (const Member& member : population.members) {
    if (chore == capture::kConstruct && member.object->has(capture::kUnconstructed)) {
      waiters.push_back({member, member.born});
    } else if (chore == capture::kCollect && !member.kept) {
      const std::optional<Tick> since = garbage_since(capture, *member.object, now);
      if (since) waiters.push_back({member, *since});
    }
  }
  std::ranges::sort(waiters, {}, &Waiter::since);
  return waiters;
}

// What is done after the last frame, or in the clean-up that a moment comes before, is no habit.
std::optional<Tick> habit_of(const Population& population, const capture::Service& service) {
  const Tick end = population.capture.end;
  const Tick play_ended = population.now == end ? end : before(population.now, end / 16);
  if (service.occasions == 0 || service.first >= play_ended) return std::nullopt;
  return std::max(service.longest_earlier,
                  service.last < population.now ? service.longest_last : 0);
}

// A collector that runs often, but on too small a budget, makes a habit of ever longer waits.
bool falls_behind(const Population& population, const capture::Service& service,
                  const std::vector<Waiter>& waiters) {
  const auto count_at = [&](Tick tick) {
    return range_of(population.capture, population.group, tick, tick);
  };
  const Tick lately = before(population.now, population.capture.span_ticks);
  return service.occasions >= std::max<std::uint64_t>(population.now / 16, kRegularOccasions) &&
         count_at(lately).low > count_at(waiters.front().since).high + waiters.size() / 10;
}

bool keep_arriving(const std::vector<Waiter>& waiters, Tick horizon, Tick least_span) {
  Members arrivals;
  for (const Waiter& waiter : waiters) arrivals.emplace_back(waiter.member).born = waiter.since;
  return keeps_rising(arrivals, horizon, 4, least_span);
}

}  // namespace

Backlog::Backlog(const Population& population, capture::Chore chore, const Thresholds& thresholds) {
  const Capture& capture = population.capture;
  const Tick now = population.now;
  std::vector<Waiter> waiters = waiters_of(population, chore);
  if (waiters.empty()) return;
  longest = now - waiters.front().since;
  const double long_wait = thresholds.idle_share * now;
  if (longest <= thresholds.few_frames(capture) || longest < long_wait / 2) return;

  const capture::Stack& stack = capture.stacks[waiters.front().member.object->stack];
  const capture::Service& service = capture.pools[stack.pool].services[chore];
  habit = habit_of(population, service);
  const bool is_garbage = chore == capture::kCollect;
  Tick horizon = now;
  if (habit && !(is_garbage && falls_behind(population, service, waiters))) {
    horizon = before(now, 3 * std::uint64_t{*habit});
    std::erase_if(waiters, [&](const Waiter& waiter) { return waiter.since >= horizon; });
  }
  rising = keep_arriving(waiters, horizon, static_cast<Tick>(thresholds.growth_share * now / 2));
  // A collector that is working through a burst will come to them.
  if (is_garbage && habit && !rising && service.last > now - longest) return;

  for (const Waiter& waiter : waiters) members.push_back(waiter.member);
  std::ranges::sort(members, {}, &Member::order);
  // Handles may well be allocated far ahead of need.
  const bool neglected = chore != capture::kConstruct && longest >= long_wait;
  leak = habit ? rising && service.occasions >= kRegularOccasions : rising || neglected;
}

bool merely_waits(const Population& population, const Member& member) {
  if (member.object->has(capture::kUnconstructed)) return true;
  // What was held for most of its life may have been let go on the way out.
  const auto since = garbage_since(population.capture, *member.object, population.now);
  return since && population.now - *since > before(*since, member.born);
}

}  // namespace tenure::analysis
