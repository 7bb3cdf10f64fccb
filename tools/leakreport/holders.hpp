// Puts what holds a finding's objects in the source's terms.
#pragma once

#include <map>
#include <vector>

#include "report.hpp"
#include "resolver.hpp"

namespace tenure::report {

class HolderNamer {
 public:
  HolderNamer(const capture::Capture& capture, const Origins& origins, Resolver& resolver)
      : capture_(capture), origins_(origins), resolver_(resolver) {}

  // Both have the commonest first.
  std::vector<Holder> holders(const analysis::Judgement& judgement);
  std::vector<Request> requests(const analysis::Judgement& judgement);
  std::vector<Link> loop(const analysis::Judgement& judgement);

 private:
  const Holder& at(std::uint32_t path);
  std::vector<Link> links(const std::vector<analysis::Step>& steps);

  const capture::Capture& capture_;
  const Origins& origins_;
  Resolver& resolver_;
  std::map<std::uint32_t, Holder> paths_;  // with no count or chain
};

}  // namespace tenure::report
