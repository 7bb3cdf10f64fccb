// A scenario for each bare pattern of leaking, and of healthy behaviour that resembles one.
#include <algorithm>
#include <cmath>

#include "simulation.hpp"

namespace simulation {
namespace {

// A rate that gives so many events in the whole of play.
double in_all(Site& s, double low, double high) { return s.scale(low, high) / s.world.frames; }
double share_of_play(Site& s, double low, double high) {
  return s.scale(low, high) * s.world.frames;
}
double level_length(const Site& s) { return 1.0 * s.world.frames / s.world.levels; }

// Objects that die young, of which those that `leaks` picks are forgotten instead.
Step traffic(Site& s, double rate, const std::function<bool()>& leaks) {
  const double mean = std::min(s.scale(1, 300), s.world.frames / 60.0);
  const bool bounded = s.chance(0.5);
  const bool leased = !s.swept && s.chance(0.6);
  return [=, &s] {
    s.at_rate(rate, [&] {
      const double life = bounded ? s.real(0.5, 1.5) * mean : s.exponential(mean);
      s.make(leaks() ? s.lost() : life, leased ? life : 0);
    });
  };
}

Step fraction(Site& s, double least, double most) {
  const double rate = s.scale(0.2, 4);
  const double share = std::min(in_all(s, least, most) / rate, 0.5);
  return traffic(s, rate, [=, &s] { return s.chance(share); });
}

// A batch for each level, of which `leaks` says how many are forgotten.
Step levels(Site& s, const std::function<int(int size)>& leaks) {
  const double size = s.scale(10, 300);
  const bool leased = !s.swept && s.chance(0.6);
  return [=, &s] {
    if (!s.world.level_begins) return;
    const auto count = static_cast<int>(size * s.real(0.6, 1.4));
    const int lost = leaks(count);
    for (int i = 0; i < count; ++i) {
      const double used_for = i < lost ? level_length(s) * 0.4 : kForever;
      s.make(i < lost ? s.lost() : kLevel, leased ? used_for : 0);
    }
  };
}

// Looks up `key()` so often a frame, creating what is missing and evicting beyond `capacity`.
Step cache(Site& s, double rate, std::size_t capacity, const std::function<int()>& key) {
  return [=, &s, entries = std::map<int, std::pair<Thing, int>>()]() mutable {
    s.at_rate(rate, [&] {
      auto& [thing, used] = entries[key()];
      if (!thing) thing = s.make(kForever);
      s.use(thing);
      used = s.world.frame;
      if (entries.size() <= capacity) return;
      const auto oldest =
          std::ranges::min_element(entries, {}, [](auto& e) { return e.second.second; });
      s.kill(entries.extract(oldest).mapped().first);
    });
  };
}

// Keeps the latest objects, and is fed until `stops`.
Step ring(Site& s, double fills, double stops) {
  const double size = s.scale(8, 1000);
  return [=, &s, things = std::deque<Thing>()]() mutable {
    s.at_rate(s.world.progress() < stops ? size / fills : 0, [&] {
      things.push_back(s.make(kForever));
      if (static_cast<double>(things.size()) <= size) return;
      s.kill(things.front());
      things.pop_front();
    });
  };
}

Step lifetimes(Site& s, const std::function<double()>& life) {
  const double rate = in_all(s, 50, 20000);
  const double used = s.chance(0.5) ? 0 : 20;
  s.swept = s.chance(0.3) && rate < 0.2;
  return [=, &s] { s.at_rate(rate, [&] { s.make(life(), used); }); };
}

Step batch(Site& s, double when, const std::function<void()>& each) {
  const auto size = static_cast<int>(s.scale(3, 1000));
  return [=, &s] {
    for (int i = 0; i < size && s.world.frame == static_cast<int>(when); ++i) each();
  };
}

Step both(const Step& first, const Step& second) {
  return [=] {
    first();
    second();
  };
}

std::vector<Scenario> leaking() {
  return {
      {"every-frame",
       [](Site& s) -> Step {
         return [&, used = s.whole(0, 1) * s.scale(1, 60)] { s.make(s.lost(), used); };
       }},
      {"rare",
       [](Site& s) -> Step {
         return [&, rate = in_all(s, 10, 80), used = s.whole(0, 1) * s.scale(1, 100)] {
           s.at_rate(rate, [&] { s.make(s.lost(), used); });
         };
       }},
      {"begins-late",
       [](Site& s) -> Step {
         return [&, from = s.real(0.2, 0.7), rate = in_all(s, 60, 3000)] {
           s.at_rate(s.world.progress() > from ? rate : 0, [&] { s.make(s.lost()); });
         };
       }},
      {"in-waves",
       [](Site& s) -> Step {
         return [&, rate = in_all(s, 8, 40)] {
           s.at_rate(rate, [&] { s.at_rate(30, [&] { s.make(s.lost(), 5); }); });
         };
       }},
      {"tiny-fraction", [](Site& s) { return fraction(s, 4, 20); }},
      {"small-fraction", [](Site& s) { return fraction(s, 20, 2000); }},
      {"fraction-of-a-quiet-site",
       [](Site& s) {
         return traffic(s, in_all(s, 30, 200),
                        [&, share = s.real(0.15, 0.5)] { return s.chance(share); });
       }},
      {"fraction-of-a-long-tail",
       [](Site& s) -> Step {
         return [&, share = s.scale(0.03, 0.2), median = s.scale(3, 30)] {
           s.at_rate(0.5, [&] {
             s.make(s.chance(share) ? s.lost() : median * std::exp(1.3 * s.normal()));
           });
         };
       }},
      {"one-burst",
       [](Site& s) {
         const double when = s.real(0.1, 0.7) * s.world.frames;
         return traffic(s, s.scale(0.2, 3), [&, when, length = s.scale(20, 200)] {
           return s.world.frame >= when && s.world.frame < when + length;
         });
       }},
      {"one-per-level", [](Site& s) { return levels(s, [](int /*size*/) { return 1; }); }},
      {"part-of-each-level",
       [](Site& s) {
         return levels(s, [share = s.whole(2, 10)](int size) { return 1 + size / share; });
       }},
      {"all-of-each-level", [](Site& s) { return levels(s, [](int size) { return size; }); }},
      {"one-level-forgotten",
       [](Site& s) {
         return levels(
             s, [&](int size) { return s.world.level == 1 && s.world.levels >= 7 ? size : 0; });
       }},
      {"lone-object-per-level",
       [](Site& s) -> Step {
         return [&, used = s.whole(0, 1) * level_length(s) / 2] {
           if (s.world.level_begins) s.make(s.lost(), used);
         };
       }},
      {"behind-a-wrapper",
       [](Site& s) {
         const Step healthy = traffic(s, 1, [] { return false; });
         return both(healthy, [&, rate = in_all(s, 15, 500)] {
           s.at_rate(rate, [&] { s.make(s.lost()); });
         });
       }},
      {"swept-fraction",
       [](Site& s) {
         s.swept = true;
         return fraction(s, 8, 300);
       }},
      {"swept-every-nth",
       [](Site& s) {
         s.swept = true;
         return traffic(s, 1, [n = s.world.frames / s.whole(10, 300), i = 0]() mutable {
           return i++ % n == 0;
         });
       }},
      {"swept-after-use",
       [](Site& s) -> Step {
         s.swept = true;
         return [&, rate = in_all(s, 20, 300)] {
           s.at_rate(rate, [&] { s.make(s.lost(), s.real(40, 200)); });
         };
       }},
      {"unbounded-cache",
       [](Site& s) -> Step {
         return [&, rate = in_all(s, 200, 5000)] {
           s.at_rate(rate, [&] { s.make(s.lost(), s.exponential(15)); });
         };
       }},
  };
}

// NOLINTNEXTLINE(readability-function-cognitive-complexity): a list
std::vector<Scenario> healthy() {
  return {
      {"start-up-assets",
       [](Site& s) {
         return batch(s, 0, [&] { s.make(kForever, s.chance(0.3) ? kForever : 0); });
       }},
      {"start-up-with-temporaries",
       [](Site& s) {
         return batch(s, 0, [&] { s.make(s.chance(0.3) ? kForever : s.real(0, 5)); });
       }},
      {"loading-phase",
       [](Site& s) -> Step {
         return [&, until = s.scale(0.01, 0.3), size = s.scale(20, 2000)] {
           s.at_rate(s.world.progress() < until ? size / until / s.world.frames : 0,
                     [&] { s.make(kForever); });
         };
       }},
      {"preloading",
       [](Site& s) { return batch(s, share_of_play(s, 0.1, 0.9), [&] { s.make(kForever); }); }},
      {"preloading-each-level",
       [](Site& s) -> Step {
         return [&, size = s.whole(5, 100)] {
           for (int i = 0; i < size && s.world.level_begins; ++i) s.make(level_length(s) * 2);
         };
       }},
      {"short-lived", [](Site& s) { return traffic(s, s.scale(0.01, 4), [] { return false; }); }},
      {"particles",
       [](Site& s) {
         s.swept = true;
         return traffic(s, s.scale(0.1, 2), [] { return false; });
       }},
      {"scenery",
       [](Site& s) {
         s.swept = true;
         return batch(s, share_of_play(s, 1e-4, 0.3), [&] { s.make(kForever); });
       }},
      {"ring", [](Site& s) { return ring(s, share_of_play(s, 0.005, 0.7), 1); }},
      {"ring-that-goes-quiet",
       [](Site& s) { return ring(s, share_of_play(s, 0.005, 0.1), s.real(0.3, 0.9)); }},
      {"cache-that-fills",
       [](Site& s) -> Step {
         return [&, size = s.scale(10, 2000), fills = s.real(0.1, 0.7)] {
           s.at_rate(static_cast<double>(s.pool.size()) < size ? size / fills / s.world.frames : 0,
                     [&] { s.make(kForever); });
         };
       }},
      {"cache-of-few-keys",
       [](Site& s) {
         const auto keys = static_cast<int>(s.scale(20, 2000));
         return cache(s, keys / share_of_play(s, 0.02, 0.4), 1 << 20,
                      [&, keys] { return s.whole(1, keys); });
       }},
      {"cache-of-skewed-keys",
       [](Site& s) {
         const double keys = s.scale(50, 2000);
         return cache(s, in_all(s, keys * 10, keys * 50), 1 << 20,
                      [&, keys] { return static_cast<int>(s.scale(1, keys)); });
       }},
      {"lru-cache",
       [](Site& s) {
         return cache(s, in_all(s, 1000, 20000), static_cast<std::size_t>(s.scale(16, 200)),
                      [&] { return static_cast<int>(s.scale(1, 5000)); });
       }},
      {"lognormal-tail",
       [](Site& s) {
         return lifetimes(s, [&, median = s.scale(5, 300), sigma = s.real(1, 2.2)] {
           return median * std::exp(sigma * s.normal());
         });
       }},
      {"pareto-tail",
       [](Site& s) {
         return lifetimes(s, [&, least = s.scale(2, 50), alpha = s.real(0.7, 1.8)] {
           return least * std::exp(s.exponential(1 / alpha));
         });
       }},
      {"two-lifetimes",
       [](Site& s) {
         return lifetimes(s, [&, share = s.scale(0.01, 0.2), longer = share_of_play(s, 0.05, 0.4)] {
           return s.real(0.5, 1.5) * (s.chance(share) ? longer : 15);
         });
       }},
      {"long-lives",
       [](Site& s) {
         return lifetimes(s,
                          [&, mean = share_of_play(s, 0.05, 0.35)] { return s.exponential(mean); });
       }},
      {"level-batch", [](Site& s) { return levels(s, [](int /*size*/) { return 0; }); }},
      {"lagging-clean-up",
       [](Site& s) {
         s.level_lag = static_cast<int>(std::min(s.scale(2, 200), level_length(s) / 3));
         return levels(s, [](int /*size*/) { return 0; });
       }},
      {"level-sawtooth",
       [](Site& s) -> Step {
         return [&, rate = in_all(s, 40, 8000)] {
           s.at_rate(rate, [&] { s.make(s.chance(0.3) ? s.real(1, 50) : kLevel); });
         };
       }},
      {"flushed-log",
       [](Site& s) -> Step {
         return [&, period = static_cast<int>(share_of_play(s, 0.02, 0.48)),
                 rate = in_all(s, 100, 5000)] {
           s.at_rate(rate, [&] { s.make(period - s.world.frame % period); });
         };
       }},
      {"world-in-use",
       [](Site& s) -> Step {
         return [&, rate = in_all(s, 20, 500)] {
           s.at_rate(rate, [&] { s.make(kForever, kForever); });
         };
       }},
      {"world-used-at-random",
       [](Site& s) -> Step {
         return [&, rate = in_all(s, 50, 2000), rest = share_of_play(s, 0.005, 0.1),
                 all = std::vector<Thing>()]() mutable {
           s.at_rate(rate, [&] { all.push_back(s.make(kForever)); });
           const auto size = static_cast<int>(all.size());
           s.at_rate(size / rest,
                     [&] { s.use(all[static_cast<std::size_t>(s.whole(0, size - 1))]); });
         };
       }},
      {"some-settle-and-are-used",
       [](Site& s) -> Step {
         return [&, share = in_all(s, 10, 300)] {
           s.at_rate(1, [&] { s.make(s.chance(share) ? kForever : s.real(5, 60), kForever); });
         };
       }},
      {"rising-difficulty",
       [](Site& s) -> Step {
         return [&, life = s.scale(20, 200)] {
           s.at_rate(3 * s.world.progress(), [&] { s.make(life); });
         };
       }},
  };
}

}  // namespace

std::vector<Scenario> pattern_scenarios() {
  std::vector<Scenario> all = leaking();
  std::ranges::copy(healthy(), std::back_inserter(all));
  return all;
}

}  // namespace simulation
