// Simulated programs whose leaks are known. Each scenario drives one pool, named after it.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <limits>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "tenure/pool.hpp"

namespace simulation {

// The same on every standard library, which its distributions are not.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  double real(double low = 0, double high = 1);
  double scale(double low, double high);  // uniform in its logarithm
  int whole(int low, int high);           // both included
  bool chance(double probability) { return real() < probability; }
  double normal();
  double exponential(double mean);
  int poisson(double mean);

 private:
  std::mt19937_64 engine_;
};

// The clock of play. What follows it (a menu, a shutdown) is no scenario's business.
struct World {
  double progress() const { return static_cast<double>(frame) / frames; }

  int frames = 0;  // of play, in all
  int frame = 0;
  int level = 0;  // counts from 0; play may end in the middle of one
  int levels = 0;
  bool level_begins = false;  // in this frame
};

using Thing = tenure::Handle<int>;

// How long an object lives: a number of frames, or one of these.
constexpr double kForever = std::numeric_limits<int>::max();  // until the clean-up after play
constexpr double kLevel = -1;                                 // until its level ends

// A creation site and its objects.
class Site : public Random {
 public:
  Site(const std::string& name, const World& clock, std::uint64_t seed);

  // An object that is leased every `use_period` frames for its first `used_for` frames.
  Thing make(double life, double used_for = 0);
  // The life of an object that should die and will not. One call of make() can so serve both kinds,
  // and leave the creation stack no clue.
  double lost();
  void use(Thing thing) const { pool.try_lease(thing); }
  void kill(Thing thing) { pool.destroy(pool.contains(thing) ? thing : Thing()); }
  // Calls `action` a random number of times, `rate` on average.
  void at_rate(double rate, const std::function<void()>& action);

  // The simulation calls these.
  void advance();
  void end_level();
  void clean_up(double share, bool leases);

  const World& world;
  tenure::Pool<int> pool;
  int use_period;
  int level_lag = 0;   // up to so many frames from the end of a level to the death of its objects
  bool swept = false;  // each() goes over the pool on every frame
  std::size_t leaked = 0;

 private:
  std::multimap<int, Thing> deaths_;
  std::vector<Thing> of_level_;
  std::vector<std::pair<Thing, double>> in_use_;  // until when
};

// Draws its parameters, and returns what to do on each frame of play.
using Step = std::function<void()>;
struct Scenario {
  const char* name;
  Step (*start)(Site& site);
};

// A site leaks if it has called lost(). The rules were tuned on the first two lists; the third was
// written afterwards, without sight of them.
std::vector<Scenario> pattern_scenarios();
std::vector<Scenario> story_scenarios();
std::vector<Scenario> held_out_scenarios();

}  // namespace simulation
