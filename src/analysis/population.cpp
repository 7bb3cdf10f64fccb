#include "analysis/population.hpp"

#include "analysis/durations.hpp"

namespace tenure::analysis {
namespace {

void forget(Histogram& histogram, Tick duration) {
  std::uint64_t& count = histogram[bucket_of(duration)];
  if (count != 0) --count;
}

}  // namespace

Population::Population(const Capture& source, const Group& whole, Tick moment)
    : capture(source),
      group(whole),
      now(moment),
      lifetimes(whole.history.lifetimes),
      idle_at_death(whole.history.idle_at_death),
      scope_lags(whole.history.scope_lags) {
  const Tick closing = std::max(now / 50, std::min<Tick>(60, now / 16));
  members.reserve(group.objects.size());
  for (const Object* object : group.objects) {
    if (object->born > now || object->died < now) continue;
    // With no frames, the moment of the end is after every death.
    if (object->has(capture::kDead) && now == capture.end) continue;
    if (object->has(capture::kDead) || object->has(capture::kDiedLast)) {
      forget(lifetimes, object->died - object->born);
      forget(idle_at_death, object->died - object->used);
      const Tick scope_ended = capture.scopes[object->scope].ended.value_or(capture.end);
      if (object->scope != 0) forget(scope_lags, before(object->died, scope_ended));
    }

    // A lease at the very end, after a long rest, was made to save or to clean up.
    Tick used = object->used;
    std::uint8_t rest = object->use_gap;
    if (used > now || (now - used <= closing && bucket_floor(rest) >= closing)) {
      const bool only_use = bucket_of(used - object->born) == rest;
      used = only_use ? object->born : std::max(before(used, bucket_floor(rest)), object->born);
      rest = 0;
    }
    // Such a lease erases the rest before it. For one that was long in use, this rest stands in.
    ++rests[rest == 0 && used - object->born > now / 3 ? bucket_of(before(now, used)) : rest];
    const bool swept = object->visit_gap != capture::kNever &&
                       bucket_floor(object->visit_gap) <= object->died - now + now / 8;
    members.push_back({object, object->born, before(now, used), swept, is_kept(capture, *object)});
  }
  std::ranges::sort(members, {}, &Member::order);
}

std::optional<Tick> Population::past_scope(const Member& member) const {
  const std::optional<Tick> ended = capture.scopes[member.object->scope].ended;
  if (member.object->scope == 0 || !ended || *ended > now) return std::nullopt;
  return now - *ended;
}

}  // namespace tenure::analysis
