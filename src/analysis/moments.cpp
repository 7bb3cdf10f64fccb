#include "analysis/moments.hpp"

#include <tuple>

#include "analysis/durations.hpp"

namespace tenure::analysis {
namespace {

// The end of the last span in which the group had over twice its final count; or else the end.
Tick emptied_at(const Capture& capture, const Group& group) {
  const capture::Spans& live = group.history.live;
  for (std::size_t i = capture.spans() - 1; i-- > 0;) {
    if (live[i].high > 2 * std::uint64_t{live[capture.spans() - 1].high}) {
      return static_cast<Tick>(i + 1) * capture.span_ticks;
    }
  }
  return capture.end;
}

// The sum of the ages of the objects that were alive as a tick began.
std::uint64_t age_held(const Group& group, Tick tick) {
  std::uint64_t sum = 0;
  for (const Object* object : group.objects) {
    if (object->died >= tick) sum += before(tick, object->born);
  }
  return sum;
}

bool is_on_the_way_out(const Capture& capture, Tick tick, Tick play_ended) {
  return tick >= capture.end * 0.7 || tick >= before(play_ended, 2 * capture.span_ticks);
}

std::optional<Tick> cleanup_of(const Capture& capture, const Group& group, Tick play_ended) {
  const auto lifetime = [](const Object* o) {
    return o->has(capture::kDead) ? o->died - o->born : 0;
  };
  const auto oldest = std::ranges::max_element(group.objects, {}, lifetime);
  if (oldest == group.objects.end() || lifetime(*oldest) == 0) return std::nullopt;
  const Tick death = (*oldest)->died;
  if (!is_on_the_way_out(capture, death, play_ended)) return std::nullopt;

  // A clean-up may be spread over many ticks, in any order.
  const Tick window = capture.end / 16;
  Tick moment = death;
  std::uint64_t held = age_held(group, death);
  for (Tick back = 1; back <= window; back += 1 + back / 2) {
    const std::uint64_t earlier = age_held(group, before(death, back));
    if (earlier > held) std::tie(held, moment) = std::pair(earlier, before(death, back));
  }
  const auto settled =
      static_cast<Tick>(std::min<std::uint64_t>(death + 1ULL + window, capture.end));
  const auto gone = std::ranges::count_if(group.objects, [&](const Object* object) {
    return lifetime(object) > lifetime(*oldest) / 4 && object->died >= moment &&
           object->died <= settled;
  });
  // One old object that dies among the living is only the tail of its kind.
  const capture::Span after = range_of(capture, group, settled, capture.end);
  if (age_held(group, settled) > held / 2 && settled > death) return std::nullopt;
  if (gone < 3 && after.low != 0) return std::nullopt;

  // What fills up again at its old pace was flushed, and play went on.
  const Tick tail = before(capture.end, settled);
  const double pace = range_of(capture, group, moment, moment).high / (lifetime(*oldest) + 1.0);
  const capture::Span lately = range_of(capture, group, capture.end - tail / 2, capture.end);
  if (tail > capture.end * 0.08 && lately.high - lately.low > pace * tail / 4) return std::nullopt;
  return moment;
}

std::optional<Tick> last_flush_of(const Capture& capture, const Group& group, Tick play_ended) {
  if (group.deferred.empty()) return std::nullopt;
  const auto flushed = [&](const Object* object) { return capture.ties[object->ties].flushed; };
  const Tick moment = flushed(std::ranges::min(group.deferred, {}, &Object::died));
  const bool went_on = std::ranges::any_of(group.deferred, [&](const Object* object) {
    return object->died > moment + capture.end * 0.08;
  });
  if (went_on || moment == capture.end || !is_on_the_way_out(capture, moment, play_ended)) {
    return std::nullopt;
  }
  return moment;
}

}  // namespace

Tick end_of_play(const Capture& capture, std::span<const Group> groups) {
  std::vector<Tick> emptied;
  for (const Group& group : groups) {
    const capture::Spans& live = group.history.live;
    const auto falls = [](capture::Span a, capture::Span b) { return b.low < a.high; };
    const auto* last = live.begin() + capture.spans();
    if (std::adjacent_find(live.begin(), last, falls) != last) {
      emptied.push_back(emptied_at(capture, group));
    }
  }
  if (emptied.empty()) return capture.end;
  std::ranges::sort(emptied);
  const Tick most = emptied[(emptied.size() - 1) * 2 / 3];
  return most >= capture.end * 0.4 ? most : capture.end;
}

Moments::Moments(const Capture& capture, const Group& group, Tick end_of_play)
    : play_ended(end_of_play), last(capture, group, capture.end) {
  if (const auto moment = cleanup_of(capture, group, play_ended)) {
    before_cleanup.emplace(capture, group, *moment);
  }
  if (const auto moment = last_flush_of(capture, group, play_ended)) {
    before_flush.emplace(capture, group, *moment);
  }
}

}  // namespace tenure::analysis
