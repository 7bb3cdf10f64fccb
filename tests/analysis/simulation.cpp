// simulation LIST SEED [seconds]: plays one program, and prints "pool leaked" lines.
#include "simulation.hpp"

#include <chrono>
#include <cmath>
#include <iostream>
#include <list>
#include <numbers>
#include <thread>
#include <utility>

#include "tenure/timeline.hpp"

namespace simulation {

double Random::real(double low, double high) {
  return low + (high - low) * std::ldexp(static_cast<double>(engine_() >> 11), -53);
}
double Random::scale(double low, double high) { return low * std::pow(high / low, real()); }
int Random::whole(int low, int high) { return low + static_cast<int>(real(0, high - low + 1)); }
double Random::exponential(double mean) { return -mean * std::log1p(-real()); }
double Random::normal() {
  const double radius = std::sqrt(exponential(2));
  return radius * std::cos(real(0, 2 * std::numbers::pi));
}
int Random::poisson(double mean) {
  int count = 0;
  while ((mean -= exponential(1)) > 0) ++count;
  return count;
}

Site::Site(const std::string& name, const World& clock, std::uint64_t seed)
    : Random(seed), world(clock), pool(name), use_period(static_cast<int>(scale(1, 20))) {}

Thing Site::make(double life, double used_for) {
  const Thing thing = pool.create(0);
  if (life == kLevel) {
    of_level_.push_back(thing);
  } else if (life < world.frames) {
    deaths_.emplace(world.frame + static_cast<int>(life), thing);
  }
  if (used_for > 0) in_use_.emplace_back(thing, world.frame + used_for);
  return thing;
}

double Site::lost() {
  ++leaked;
  return kForever;
}

void Site::at_rate(double rate, const std::function<void()>& action) {
  for (int count = poisson(rate); count > 0; --count) action();
}

void Site::advance() {
  if (world.frame % use_period == 0) {
    std::erase_if(in_use_, [&](const auto& entry) {
      return entry.second < world.frame || !pool.try_lease(entry.first);
    });
  }
  if (swept) {
    for (auto [thing, value] : pool.each()) ++value;
  }
  while (!deaths_.empty() && deaths_.begin()->first <= world.frame) {
    kill(deaths_.extract(deaths_.begin()).mapped());
  }
}

void Site::end_level() {
  for (const Thing thing : std::exchange(of_level_, {})) {
    if (level_lag == 0) kill(thing);
    if (level_lag != 0) deaths_.emplace(world.frame + whole(0, level_lag), thing);
  }
}

void Site::clean_up(double share, bool leases) {
  for (const Thing thing : pool.handles()) {
    if (!chance(share)) continue;
    if (leases) use(thing);
    kill(thing);
  }
}

namespace {

using tenure::Scope;

class Program {
 public:
  Program(const std::vector<Scenario>& scenarios, std::uint64_t seed, bool by_clock)
      : random_(seed), by_clock_(by_clock) {
    world_.frames = by_clock ? 3000 : static_cast<int>(random_.scale(2000, 30000));
    world_.levels = random_.whole(4, 14);
    // Some programs are small, so that no rule can lean on the rest of a large one.
    const double share = random_.chance(0.25) ? 0.1 : 0.6;
    for (const Scenario& scenario : scenarios) {
      if (!random_.chance(share)) continue;
      Site& site = sites_.emplace_back(scenario.name, world_, seed * 1000 + sites_.size());
      steps_.emplace_back(scenario.name, scenario.start(site));
    }
  }

  void play() {
    const bool scoped = random_.chance(0.5);
    const double spread = random_.real(0, 0.6);
    Scope level;
    for (int level_ends = 0; world_.frame < world_.frames; ++world_.frame) {
      world_.level_begins = world_.frame == level_ends;
      if (world_.level_begins) {
        for (Site& site : sites_) site.end_level();
        level = scoped ? Scope("level") : Scope();
        world_.level += world_.frame != 0 ? 1 : 0;
        level_ends +=
            static_cast<int>(random_.real(1 - spread, 1 + spread) * world_.frames / world_.levels);
      }
      for (const auto& [name, step] : steps_) step();
      for (Site& site : sites_) site.advance();
      tick();
    }
  }

  // By plain exit; by a shutdown; or through a menu, with a clean-up at once or over some frames.
  void leave() {
    const int way = random_.whole(0, 3);
    const bool leases = random_.chance(0.5);
    for (int left = way == 3 ? random_.whole(2, 40) : std::min(way, 1); left > 0; --left) {
      for (Site& site : sites_) site.clean_up(1.0 / left, leases);
      if (way >= 2) tick();
    }
    const double menu = way >= 2 ? random_.scale(0.005, 0.4) * world_.frames : 0;
    for (int frame = 0; frame < menu; ++frame) tick();
  }

  void print_truth() const {
    auto site = sites_.begin();
    for (const auto& [name, step] : steps_) std::cout << name << ' ' << site++->leaked << '\n';
  }

 private:
  void tick() const {
    if (!by_clock_) return tenure::frame();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }

  Random random_;
  bool by_clock_;
  World world_;
  std::list<Site> sites_;
  std::vector<std::pair<const char*, Step>> steps_;
};

}  // namespace
}  // namespace simulation

int main(int argc, char** argv) {
  using namespace simulation;
  if (argc < 3) return 2;
  const std::map<std::string, std::vector<Scenario>> lists = {{"patterns", pattern_scenarios()},
                                                              {"stories", story_scenarios()},
                                                              {"held-out", held_out_scenarios()}};
  Program program(lists.at(argv[1]), std::stoull(argv[2]), argc > 3);
  program.play();
  program.leave();
  program.print_truth();
}
