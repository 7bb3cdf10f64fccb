// Turns the stacks of captures into origins: symbols, the users' frames, and fingerprints.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "report.hpp"
#include "symbols/symbolizer.hpp"

namespace tenure::report {

// Where things have been moved to since the program ran.
struct SearchPaths {
  std::vector<std::string> binaries;  // files, or directories that hold them
  std::vector<std::string> sources;   // directories
};

struct Origins {
  std::vector<Origin> distinct;
  std::vector<std::uint32_t> of_stack;  // indexes into `distinct`
};

// One serves many captures, and opens each binary once. Origins point into it.
class Resolver {
 public:
  explicit Resolver(SearchPaths paths) : paths_(std::move(paths)) {}

  Origins resolve(const capture::Capture& capture);
  // Without a pool or a fingerprint.
  Origin origin_of(const capture::Capture& capture, const capture::Path& stack);
  Site relocated(Site site);
  const Location* intern(Location frame);

 private:
  const symbols::ModuleId& find_binary(const capture::Module& module);
  const std::string& find_source(const std::string& recorded);

  SearchPaths paths_;
  symbols::Symbolizer symbolizer_;
  std::map<symbols::ModuleId, symbols::ModuleId> binaries_;
  std::map<std::string, std::string> sources_;
  std::map<std::tuple<std::uint64_t, std::string, std::string, std::string>, Location> frames_;
};

}  // namespace tenure::report
