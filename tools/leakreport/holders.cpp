#include "holders.hpp"

#include <tuple>

namespace tenure::report {
namespace {

using analysis::Judgement;
using analysis::Member;

constexpr std::size_t kLinksShownApart = 6;

}  // namespace

const Holder& HolderNamer::at(std::uint32_t path) {
  const auto [entry, is_new] = paths_.try_emplace(path);
  Holder& holder = entry->second;
  if (!is_new) return holder;
  capture::Path made = capture_.paths[path];
  std::vector<Location> own = {{"", "", capture_.sites[made.site].file, 0, "", 0}};
  symbols::keep_users_frames(own);
  if (own.empty()) made.site = 0;  // a copy inside the standard library
  Origin origin = resolver_.origin_of(capture_, made);
  holder.site = origin.site;
  holder.name =
      origin.function.empty() ? origin.site.function : symbols::plain_name(origin.function);
  holder.stack = std::move(origin.stack);
  // One that is located by its stack is spelled as a Site would have it: by the bare name.
  if (holder.name.ends_with("(lambda)")) {
    holder.site.function = holder.name;
  } else if (made.site == 0) {
    holder.site.function = holder.name.substr(holder.name.rfind(':') + 1);
  }
  return holder;
}

// A long list, or a long ring, has few kinds of link. The last of a chain always stands apart.
std::vector<Link> HolderNamer::links(const std::vector<analysis::Step>& steps) {
  std::vector<Link> links;
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::string_view>, std::size_t> kinds;
  for (const auto& [object, holder] : steps) {
    const std::uint32_t origin = origins_.of_stack[object->stack];
    const Site* held_at = holder != nullptr ? &at(holder->path).site : nullptr;
    if (steps.size() > kLinksShownApart && held_at != nullptr && holder->owner) {
      const auto [kind, is_new] =
          kinds.try_emplace({origin, held_at->line, held_at->file}, links.size());
      if (!is_new) {
        ++links[kind->second].count;
        continue;
      }
    }
    links.push_back({origins_.distinct[origin].pool, capture_.notes[object->note].label,
                     origins_.distinct[origin].site,
                     held_at != nullptr ? std::optional(*held_at) : std::nullopt, 1});
  }
  return links;
}

std::vector<Holder> HolderNamer::holders(const Judgement& judgement) {
  struct Tally {
    std::uint64_t count = 0;
    const capture::Holder* example = nullptr;
  };
  std::map<std::uint32_t, Tally> by_path;
  for (const Member& member : judgement.members) {
    // Nobody holds garbage, though what was let go on the way out has its last holders.
    if (judgement.evidence[analysis::kUncollected] &&
        analysis::garbage_since(capture_, *member.object, judgement.moment)) {
      continue;
    }
    if (member.object->died < judgement.moment) continue;
    for (const auto* holder : analysis::last_holders(capture_, *member.object, judgement.moment)) {
      Tally& tally = by_path[holder->path];
      if (tally.count++ == 0) tally.example = holder;
    }
  }
  std::vector<Tally> tallies;
  tallies.reserve(by_path.size());
  for (const auto& [path, tally] : by_path) tallies.push_back(tally);
  std::ranges::stable_sort(tallies, std::greater(), &Tally::count);

  std::vector<Holder> holders;
  std::map<std::tuple<std::uint32_t, std::string_view, const Location*>, std::size_t> lines;
  for (const auto& [count, example] : tallies) {
    const Holder& place = at(example->path);
    const bool by_address = place.site.line == 0 && !place.stack.empty();
    const auto [line, is_new] = lines.try_emplace(
        {place.site.line, place.site.file, by_address ? place.stack[0] : nullptr}, holders.size());
    if (is_new) holders.push_back(place);
    holders[line->second].count += count;
    if (!is_new || !example->owner) continue;
    const capture::Object& owner = capture_.objects[*example->owner];
    holders.back().chain = links(analysis::Ancestry(capture_, owner, judgement.moment).chain);
  }
  std::ranges::stable_sort(holders, std::greater(), &Holder::count);
  return holders;
}

std::vector<Request> HolderNamer::requests(const Judgement& judgement) {
  std::map<std::uint32_t, std::uint64_t> by_site;
  for (const Member& member : judgement.members) {
    const capture::Object& object = *member.object;
    if (object.has(capture::kWaiting) && object.died < judgement.moment) {
      ++by_site[capture_.ties[object.ties].request];
    }
  }
  std::vector<Request> requests;
  requests.reserve(by_site.size());
  for (const auto& [site, count] : by_site) {
    requests.push_back({resolver_.relocated(capture_.sites[site]), count});
  }
  std::ranges::stable_sort(requests, std::greater(), &Request::count);
  return requests;
}

std::vector<Link> HolderNamer::loop(const Judgement& judgement) {
  if (judgement.trapped.empty()) return {};
  auto steps = analysis::Ancestry(capture_, *judgement.trapped[0].object, judgement.moment).loop;
  if (!steps.empty()) std::reverse(steps.begin() + 1, steps.end());  // so that each holds the next
  return links(steps);
}

}  // namespace tenure::report
