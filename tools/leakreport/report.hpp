// What leakreport has found, in the source's terms, ready for any format.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "analysis/verdict.hpp"
#include "capture/capture.hpp"
#include "symbols/location.hpp"

namespace tenure::report {

using capture::Site;
using capture::Tick;
using symbols::Location;

// Ends the command with status 2.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Where objects come from.
struct Origin {
  std::string fingerprint;
  std::string build;  // stands for the binaries that the stack runs through
  std::string pool;
  Site site;
  std::vector<const Location*> stack;  // the site's callers, innermost first; a Resolver owns them
  std::string function, module;        // that the site is in
  std::string missing_symbols;         // why the stack cannot be trusted to be whole, or empty
};

inline void need_symbols(const Origin& origin, const std::string& purpose) {
  if (origin.missing_symbols.empty()) return;
  throw Error(purpose + " need symbols, but " + origin.missing_symbols + "; see --binaries");
}

struct Example {
  std::string label;
  Tick age_frames, idle_frames;  // 0 in a program without frames
  double age_seconds, idle_seconds;
};

// An object on the way from a reference to its root, or round a loop.
struct Link {
  std::string pool, label;
  Site site;                    // of its creation
  std::optional<Site> held_at;  // of the reference to it, if that is what keeps it
  std::uint64_t count = 1;      // of the objects like it that it stands for
};

// The counted references that one line made. The callers and the chain are those of most of them.
struct Holder {
  Site site;
  std::string name;  // of the function, with its class
  std::vector<const Location*> stack;
  std::uint64_t count = 0;
  std::vector<Link> chain;  // the object that they lie in, the one that holds that, and so on
};

// The calls of destroy_later() on one line.
struct Request {
  Site site;
  std::uint64_t count = 0;
};

enum class Change { none, added, worse, same, fixed };

struct Finding : Origin {
  bool leak = false;
  std::vector<std::string> evidence;
  std::uint64_t count = 0, bytes = 0;
  Tick since = 0;  // when the oldest was created
  std::string why;
  std::string rate;  // "+41 a minute", if it is growing
  std::vector<Example> examples;
  std::vector<Holder> holders;
  std::vector<Link> loop;  // each holds the next, and the last the first
  std::vector<Request> requests;
  std::vector<std::uint32_t>
      curve;  // how many of these objects there were, at even steps of the run
  capture::Histogram ages{}, lifetimes{};  // theirs, and their dead siblings'

  // All of the above is from the run in which it was worst.
  std::size_t run = 0;
  std::size_t runs = 1;  // that it was found in
  Change change = Change::none;
  std::uint64_t previous_count = 0;
};

struct Length {
  std::uint64_t frames = 0;
  double seconds = 0;
};

struct Run {
  Length length() const { return {frames, seconds}; }

  std::string path, program, ended;
  Tick frames = 0;
  double seconds = 0;
  bool too_short = false;
};

struct PoolTotals {
  // Pools of one run add up to a peak, and the runs of one pool do not.
  void add(const PoolTotals& more, bool same_run) {
    name = more.name;
    created += more.created;
    peak = same_run ? peak + more.peak : std::max(peak, more.peak);
    unknown_ids += more.unknown_ids;
  }

  std::string name;
  std::uint64_t created = 0, peak = 0, unknown_ids = 0;
};

struct Violation {
  struct Case {
    Site site;
    std::uint64_t count;
    std::string message;
  };

  std::string kind, pool;
  std::uint64_t count = 0;
  std::vector<Case> cases;
};

struct Warning {
  bool operator==(const Warning& other) const { return kind == other.kind && about == other.about; }

  std::string kind, about, message;
};

// What one origin held when play ended, be it healthy or not.
struct Holding : Origin {
  std::uint64_t count = 0, bytes = 0;
  capture::Spans live{};
};

struct Timeline {
  Tick end = 0, span_ticks = 1;
  std::vector<Holding> holdings;
  std::vector<capture::Scope> scopes;
  std::vector<capture::Mark> marks;
};

struct Suppression {
  std::string pattern, place;
  std::uint64_t findings = 0, count = 0, bytes = 0;  // that it hid
};

struct Report {
  std::size_t leaks() const {
    return static_cast<std::size_t>(std::ranges::count(findings, true, &Finding::leak));
  }
  Length length() const {
    Length sum;
    for (const Run& run : runs) sum = {sum.frames + run.frames, sum.seconds + run.seconds};
    return sum;
  }

  std::vector<Run> runs;
  std::vector<PoolTotals> pools;
  std::vector<Finding> findings;  // the worst first
  std::vector<Violation> violations;
  std::vector<Warning> warnings;
  std::vector<Suppression> suppressions;
  std::optional<Timeline> timeline;  // of the first run, if the format draws one
  std::string window;                // the marks that a diff is between

  // After a comparison, the lists above hold only what is new or worse.
  bool compared = false;
  std::vector<Finding> known, fixed;
  std::vector<Violation> known_violations;
};

}  // namespace tenure::report
