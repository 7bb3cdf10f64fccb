// Counts for the running program itself.
#include "tracker/census.hpp"

#include <algorithm>
#include <string_view>

#include "tenure/timeline.hpp"

namespace tenure::detail {

std::vector<SiteCount> Tally::sorted() const {
  std::vector<SiteCount> sites;
  for (const auto& [key, count] : counts_) {
    const SiteRecord& site = records.sites[key.first];
    sites.push_back({key.second, site.file, site.function, site.line, count});
  }
  std::ranges::stable_sort(sites, std::greater(), &SiteCount::live);
  return sites;
}

void count_pools(const CensusSink& sink) {
  struct Totals {
    std::size_t pools = 0, live = 0, peak = 0;
    Tally tally;
  };
  std::map<std::string_view, Totals> by_name;
  {
    const sanitizers::Unseen unseen;
    records.ledgers.for_each([&](const Ledger& ledger) {
      Totals& totals = by_name[ledger.name];
      totals.pools += ledger.pools;
      totals.live += ledger.live;
      totals.peak += ledger.peak;
    });
    records.stacks.for_each([&](const StackRecord& stack) {
      if (stack.live != 0) by_name[stack.ledger->name].tally.add(stack, stack.live);
    });
  }
  for (const auto& [name, totals] : by_name) {
    if (totals.pools == 0) continue;
    sink.pool(sink.target, name.data(), totals.live, totals.peak);
    for (const SiteCount& site : totals.tally.sorted()) sink.site(sink.target, site);
  }
}

void count_survivors(ScopeId scope, const CensusSink& sink) {
  if (scope == 0) return;
  Tally tally;
  {
    const TrackerLock lock;
    const auto counts = [&](ScopeId id) {
      const ScopeRecord& other = records.scopes[id];
      return id == scope || (other.ended != 0 && other.sequence > records.scopes[scope].sequence);
    };
    records.slots.for_each([&](const SlotRecords& slots) {
      for (std::size_t slot = 0, size = slots.size; slot < size; ++slot) {
        const ObjectRecord object = slots.objects[slot];
        if (!object.is_live() || !counts(object.scope)) continue;
        const StackRecord& stack = records.stacks[object.head.get().stack];
        if (!object.has(capture::kKept) && !stack.ledger->resident) {
          tally.add(stack, 1);
        }
      }
    });
  }
  for (const SiteCount& site : tally.sorted()) sink.site(sink.target, site);
}

}  // namespace tenure::detail
