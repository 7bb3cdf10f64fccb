#include "analysis/group.hpp"

#include <functional>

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
  for (auto stack = static_cast<std::uint32_t>(keys.size()); stack-- > 1;) {
    groups[keys[stack]].stack = stack;
    add(groups[keys[stack]].history, capture.stacks[stack].history);
  }
  for (const Object& object : capture.objects)
    groups[keys[object.stack]].objects.push_back(&object);
  return groups;
}

capture::Span range_of(const Capture& capture, const Group& group, Tick from, Tick to) {
  capture::Span range = group.history.live[capture.span_of(to)];
  for (std::size_t i = capture.span_of(from); i < capture.span_of(to); ++i) {
    range = range.merged(group.history.live[i]);
  }
  return range;
}

std::uint64_t bytes_of(const Capture& capture, const Object& object) {
  const std::uint64_t pinned = capture.notes[object.note].bytes;
  return pinned != 0 ? pinned : capture.pools[capture.stacks[object.stack].pool].object_size;
}

}  // namespace tenure::analysis
