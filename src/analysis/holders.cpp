#include "analysis/holders.hpp"

#include <absl/container/flat_hash_map.h>

#include "analysis/durations.hpp"

namespace tenure::analysis {
namespace {

constexpr std::size_t kMomentsCached = 64;

std::uint32_t number_of(const Capture& capture, const Object& object) {
  return static_cast<std::uint32_t>(&object - capture.objects.data());
}

// At any time.
std::span<const Holder> holders_of(const Capture& capture, const Object& object) {
  const std::uint32_t number = number_of(capture, object);
  return {std::ranges::lower_bound(capture.holders, number, {}, &Holder::target),
          std::ranges::upper_bound(capture.holders, number, {}, &Holder::target)};
}

bool holds_at(const Holder& holder, Tick moment) {
  return holder.born < moment && holder.dropped >= moment;
}

// Whether an object has references, and each is known to lie in another.
bool is_held_only_from_within(const Capture& capture, const Object& object, Tick moment) {
  if (!object.has(capture::kCounted) || object.died < moment || is_kept(capture, object)) {
    return false;
  }
  // Of an earlier moment, a capture has only a selection.
  const Tick forgotten =
      std::max(capture.ties[object.ties].forgotten, capture.stacks[object.stack].holders_forgotten);
  if (moment < capture.end && forgotten >= moment) return false;

  // What a destructor drops may have been shared with a root, if the object is still in use.
  const bool in_use = object.used > object.born && before(moment, object.used) < moment / 8;
  bool held = false;
  for (const Holder& holder : holders_of(capture, object)) {
    if (!holds_at(holder, moment)) continue;
    if (!holder.owner || (holder.inferred && in_use)) return false;
    held = true;
  }
  return held;
}

std::vector<bool> trapped_at(const Capture& capture, Tick moment) {
  std::vector<bool> trapped;
  trapped.reserve(capture.objects.size());
  for (const Object& object : capture.objects) {
    trapped.push_back(is_held_only_from_within(capture, object, moment));
  }

  using Edge = std::pair<std::uint32_t, std::uint32_t>;  // an owner, and what it holds
  std::vector<Edge> edges;
  std::vector<std::uint32_t> reached;
  for (const Holder& holder : capture.holders) {
    if (!trapped[holder.target] || !holds_at(holder, moment)) continue;
    if (trapped[*holder.owner]) {
      edges.emplace_back(*holder.owner, holder.target);
    } else {
      reached.push_back(holder.target);
    }
  }
  std::ranges::sort(edges);
  while (!reached.empty()) {
    const std::uint32_t object = reached.back();
    reached.pop_back();
    if (!trapped[object]) continue;
    trapped[object] = false;
    auto edge = std::ranges::lower_bound(edges, object, {}, &Edge::first);
    for (; edge != edges.end() && edge->first == object; ++edge) reached.push_back(edge->second);
  }
  return trapped;
}

// Breadth first. Empty if there is no root above the object.
std::vector<Step> way_to_root(const Capture& capture, const Object& start, Tick moment) {
  absl::flat_hash_map<const Object*, Step> below = {{&start, {}}};
  std::vector<const Object*> queue = {&start};
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const Object* object = queue[next];
    const std::vector<const Holder*> holders = last_holders(capture, *object, moment);
    const auto root = std::ranges::find_if(holders, [](const Holder* h) { return !h->owner; });
    if (holders.empty() || root != holders.end()) {
      std::vector<Step> chain = {{object, holders.empty() ? nullptr : *root}};
      while (chain.back().object != &start) chain.push_back(below[chain.back().object]);
      std::ranges::reverse(chain);
      return chain;
    }
    for (const Holder* holder : holders) {
      const Object* owner = &capture.objects[*holder->owner];
      if (below.try_emplace(owner, Step{object, holder}).second) queue.push_back(owner);
    }
  }
  return {};
}

}  // namespace

std::vector<const Holder*> last_holders(const Capture& capture, const Object& object, Tick moment) {
  std::vector<const Holder*> holders;
  Tick latest = 0;
  for (const Holder& holder : holders_of(capture, object)) {
    const Tick until = std::min(holder.dropped, moment);
    if (holder.born > moment || until < latest) continue;
    if (std::exchange(latest, until) < until) holders.clear();
    holders.push_back(&holder);
  }
  return holders;
}

std::optional<Tick> garbage_since(const Capture& capture, const Object& object, Tick moment) {
  if (!object.has(capture::kCounted)) return std::nullopt;
  const Tick released = capture.ties[object.ties].released;
  const auto remains = [&](const Holder& holder) { return holder.dropped >= moment; };
  if (released >= moment || std::ranges::any_of(holders_of(capture, object), remains)) {
    return std::nullopt;
  }
  return released;
}

Ancestry::Ancestry(const Capture& capture, const Object& object, Tick moment)
    : chain(way_to_root(capture, object, moment)) {
  if (!chain.empty()) return;
  absl::flat_hash_map<const Object*, std::size_t> places;
  const Object* next = &object;
  while (places.try_emplace(next, chain.size()).second) {
    chain.push_back({next, last_holders(capture, *next, moment).front()});
    next = &capture.objects[*chain.back().holder->owner];
  }
  loop.assign(chain.begin() + static_cast<std::ptrdiff_t>(places[next]), chain.end());
  chain.resize(places[next] + 1);
  chain.back().holder = nullptr;
}

Members Cycles::among(const Members& members, Tick moment) {
  const auto may_be = [&](const Member& member) {
    return is_held_only_from_within(capture_, *member.object, moment);
  };
  if (std::ranges::none_of(members, may_be)) return {};
  // The end is the commonest moment, and the last to go.
  if (trapped_.size() > kMomentsCached) trapped_.erase(trapped_.begin());
  std::vector<bool>& trapped = trapped_[moment];
  if (trapped.empty()) trapped = trapped_at(capture_, moment);
  return those(members, [&](const Member& m) { return trapped[number_of(capture_, *m.object)]; });
}

}  // namespace tenure::analysis
