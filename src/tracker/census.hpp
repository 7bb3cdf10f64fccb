#pragma once

#include <map>
#include <utility>
#include <vector>

#include "tenure/census.hpp"
#include "tracker/records.hpp"

namespace tenure::detail {

// Adds up objects by pool and site.
class Tally {
 public:
  void add(const StackRecord& stack, std::size_t objects) {
    if (objects != 0) counts_[{stack.site, stack.ledger->name}] += objects;
  }
  // The largest first.
  std::vector<SiteCount> sorted() const;

 private:
  std::map<std::pair<SiteId, const char*>, std::size_t> counts_;
};

}  // namespace tenure::detail
