#include "analysis/group.hpp"

#include <functional>
#include <set>

namespace tenure::analysis {
namespace {

void add(Histogram& sum, const Histogram& counts) {
  std::ranges::transform(sum, counts, sum.begin(), std::plus());
}

void add(capture::History& sum, const capture::History& history) {
  if (history.occasions == 0) return;
  if (sum.occasions == 0 || history.first_birth < sum.first_birth) {
    sum.first_birth = history.first_birth;
  }
  sum.last_birth = std::max(sum.last_birth, history.last_birth);
  sum.occasions += history.occasions;
  analysis::add(sum.live, history.live);
  add(sum.lifetimes, history.lifetimes);
  add(sum.idle_at_death, history.idle_at_death);
  add(sum.scope_lags, history.scope_lags);
}

}  // namespace

void add(capture::Spans& sum, const capture::Spans& spans) {
  for (std::size_t i = 0; i < sum.size(); ++i) {
    sum[i] = {sum[i].low + spans[i].low, sum[i].high + spans[i].high};
  }
}

std::vector<Group> make_groups(const Capture& capture, std::span<const std::uint32_t> keys) {
  std::vector<Group> groups(keys.size() > 1 ? std::ranges::max(keys.subspan(1)) + 1 : 0);
  std::set<std::string_view> hearing;
  for (const capture::Pool& pool : capture.pools) {
    if (pool.has(capture::kHearsUses)) hearing.insert(pool.name);
  }
  for (auto stack = static_cast<std::uint32_t>(keys.size()); stack-- > 1;) {
    groups[keys[stack]].stack = stack;
    groups[keys[stack]].hears_uses =
        hearing.contains(capture.pools[capture.stacks[stack].pool].name);
    add(groups[keys[stack]].history, capture.stacks[stack].history);
  }
  for (const Object& object : capture.objects) {
    Group& group = groups[keys[object.stack]];
    if (object.has(capture::kWaiting)) group.deferred.push_back(&object);
    // Those that died young are there only for their wait, and would pass for a clean-up.
    if (!object.has(capture::kWaiting) || object.died - object.born > capture.end / 256 + 2) {
      group.objects.push_back(&object);
    }
  }
  return groups;
}

capture::Span range_of(const Capture& capture, const Group& group, Tick from, Tick to) {
  capture::Span range = group.history.live[capture.span_of(to)];
  for (std::size_t i = capture.span_of(from); i < capture.span_of(to); ++i) {
    range = range.merged(group.history.live[i]);
  }
  return range;
}

bool is_kept(const Capture& capture, const Object& object) {
  return object.has(capture::kKept) ||
         capture.pools[capture.stacks[object.stack].pool].has(capture::kResident);
}

std::uint64_t bytes_of(const Capture& capture, const Object& object) {
  const std::uint64_t noted = capture.notes[object.note].bytes;
  const capture::Stack& stack = capture.stacks[object.stack];
  const capture::Pool& pool = capture.pools[stack.pool];
  if (pool.has(capture::kForeign)) return object.has(capture::kNoted) ? noted : stack.bytes;
  return noted != 0 ? noted : pool.object_size;
}

}  // namespace tenure::analysis
