// Scenarios written from the goal alone, without sight of the rules. Only one rule,
// keep_being_dropped(), was added to answer them; each further one would make their score less
// blind.
#include <algorithm>
#include <cmath>
#include <memory>

#include "simulation.hpp"
#include "tenure/timeline.hpp"

namespace simulation {
namespace {

int sized(Site& s, double low, double high) { return static_cast<int>(s.scale(low, high)); }
// The rate, and the period, of what happens between `low` and `high` times in the whole of play.
double rate_for(Site& s, double low, double high) { return s.scale(low, high) / s.world.frames; }
int period_for(Site& s, double low, double high) { return s.world.frames / sized(s, low, high); }
bool every(const Site& s, int period) { return s.world.frame % period == 0; }
// One of `count` keys: uniform when `skew` is 1, and ever more often a low one above that.
int pick(Site& s, std::size_t count, double skew = 1) {
  return static_cast<int>(static_cast<double>(count) * std::pow(s.real(), skew));
}
Thing make_and_use(Site& s, double life) {
  const Thing thing = s.make(life);
  s.use(thing);
  return thing;
}

// Random arrivals with log-normal lives. `loses` picks those that never die.
Step traffic(Site& s, bool leased, const std::function<bool()>& loses) {
  return [&s, leased, loses, rate = rate_for(s, 1500, 6000), median = s.scale(3, 30)] {
    s.at_rate(rate, [&] {
      const double life = median * std::exp(0.5 * s.normal());
      s.make(loses() ? s.lost() : life, leased ? life : 0);
    });
  };
}
std::function<bool()> share_after(Site& s, double start) {
  return
      [&s, start, p = s.scale(0.008, 0.06)] { return s.world.progress() > start && s.chance(p); };
}

// Fixed period, fixed life, no lease. Every `kth` is lost, unless that is 0.
Step clockwork(Site& s, int kth) {
  return [&s, kth, period = period_for(s, 500, 2000), life = sized(s, 2, 120), made = 0]() mutable {
    if (every(s, period)) s.make(kth != 0 && ++made % kth == 0 ? s.lost() : life);
  };
}

// Each level loads its objects and polls them in turn. The first `losses` of them are never freed.
Step level_set(Site& s, int count, int losses) {
  return [&s, losses, things = std::vector<Thing>(count), period = s.whole(1, 4)]() mutable {
    for (int i = 0; s.world.level_begins && i < std::ssize(things); ++i) {
      if (i < losses && s.world.level > 0) s.lost();
      things[i] = make_and_use(s, i < losses ? kForever : kLevel);
    }
    if (every(s, period)) s.use(things[s.world.frame / period % things.size()]);
  };
}

// Two callers of one wrapper: a busy one that frees, and one that loads at start-up or leaks.
Step wrapped(Site& s, bool leaks) {
  return [&s, leaks, rate = rate_for(s, 1000, 8000), life = s.scale(2, 60),
          slips = rate_for(s, 12, 200), assets = sized(s, 5, 100)] {
    s.at_rate(rate, [&] { make_and_use(s, s.exponential(life)); });
    if (leaks) s.at_rate(slips, [&] { make_and_use(s, s.lost()); });
    for (int i = 0; !leaks && s.world.frame == 0 && i < assets; ++i) make_and_use(s, kForever);
  };
}

// Owners with a scope each, `open` of them at once. A share of them leave one object behind.
Step scoped(Site& s, int open, double duty, double leaky, int lag) {
  return [&s, leaky, lag, duty, open, period = period_for(s, 25, 70), count = sized(s, 2, 10),
          scopes = std::make_shared<std::deque<tenure::Scope>>()] {
    const int life = static_cast<int>(period * open * duty);
    if (s.world.frame >= life && (s.world.frame - life) % period == 0) scopes->pop_front();
    if (!every(s, period)) return;
    const auto guard = scopes->emplace_back(open == 1 ? "dialog" : "chunk").enter();
    const bool slips = s.chance(leaky);
    for (int i = 0; i < count; ++i) {
      s.make(slips && i == 0 ? s.lost() : life - 1 + s.whole(0, lag), life - 1);
    }
  };
}

enum class Eviction : std::uint8_t { kNone, kFifo, kLru, kRandom, kDirect };

// Has had enough look-ups to level off well before play ends.
Step cache(Site& s, Eviction eviction, double skew) {
  const int capacity = sized(s, 16, 250);
  const int keys = eviction == Eviction::kNone ? capacity : capacity * s.whole(2, 20);
  return [&s, eviction, skew, capacity, keys, rate = capacity * rate_for(s, 12, 60),
          table = std::map<int, Thing>(), order = std::vector<int>()]() mutable {
    s.at_rate(rate, [&] {
      const int key = pick(s, keys, skew);
      if (!table.contains(key)) {
        const auto victim =
            eviction == Eviction::kDirect
                ? std::ranges::find(order, key % capacity,
                                    [&](int held) { return held % capacity; })
                : order.begin() + (eviction == Eviction::kRandom ? pick(s, order.size()) : 0);
        if (eviction == Eviction::kDirect ? victim != order.end() : std::ssize(order) == capacity) {
          s.kill(table.extract(*victim).mapped());
          order.erase(victim);
        }
        table[key] = s.make(kForever);
        order.push_back(key);
      } else if (eviction == Eviction::kLru) {
        std::erase(order, key);
        order.push_back(key);
      }
      s.use(table[key]);
    });
  };
}

// Written and never read. The faulty one does not free the entry at which it wraps.
Step ring(Site& s, double laps, bool faulty) {
  const int size = sized(s, 8, 64);
  return [&s, faulty, period = std::max(1, static_cast<int>(s.world.frames / laps / size)),
          slots = std::vector<Thing>(size), written = std::size_t{0}]() mutable {
    if (!every(s, period)) return;
    const std::size_t at = written % slots.size();
    if (faulty && at == 0 && written != 0) s.lost();
    if (!faulty || at != 0) s.kill(slots[at]);
    slots[at] = s.make(kForever);
    ++written;
  };
}

enum class Visits : std::uint8_t { kInTurn, kAtRandom, kAllAtOnce };

// Grows throughout, and every member is used some dozens of times. Some may drop off the list.
Step town(Site& s, Visits visits, double dropped) {
  const int size = sized(s, 40, 400);
  return [&s, visits, dropped, size, period = s.world.frames / size, round = period_for(s, 25, 100),
          members = std::vector<Thing>(), next = std::size_t{0}]() mutable {
    if (every(s, period)) {
      if (members.size() > 5 && s.chance(dropped)) {
        members.erase(members.begin() + pick(s, members.size()));
        s.lost();
      }
      members.push_back(make_and_use(s, kForever));
    }
    if (visits == Visits::kInTurn) {
      for (int i = 0; i <= size / round; ++i) s.use(members[next = (next + 1) % members.size()]);
    } else if (visits == Visits::kAtRandom) {
      s.at_rate(1.0 * size / round, [&] { s.use(members[pick(s, members.size())]); });
    } else if (every(s, round)) {
      for (const Thing member : members) s.use(member);
    }
  };
}

Step swept(Site& s, Step step) {
  s.swept = true;
  return step;
}

Step text_per_frame(Site& s) {
  return [&s, period = s.whole(1, 3)] {
    if (every(s, period)) make_and_use(s, s.lost());
  };
}

Step handful(Site& s, bool leased) {
  std::vector<double> moments(s.whole(3, 6));
  for (double& moment : moments) moment = s.real(0.05, 0.8);
  return traffic(s, leased, [&s, moments]() mutable {
    const auto due = std::ranges::min_element(moments);
    if (*due > s.world.progress()) return false;
    *due = 2;
    return true;
  });
}

Step rare_and_never_freed(Site& s) {
  return [&s, rate = rate_for(s, 12, 30), shown = s.scale(10, 80)] {
    s.at_rate(rate, [&] { s.make(s.lost(), shown); });
  };
}

Step one_bad_stretch(Site& s) {
  return traffic(s, true, [&s, start = s.real(0.1, 0.75), length = s.scale(0.005, 0.03)] {
    return s.world.progress() > start && s.world.progress() < start + length;
  });
}

Step one_lost_wave(Site& s) {
  return [&s, period = period_for(s, 15, 50), count = sized(s, 5, 30), bad = s.whole(2, 11),
          life = s.scale(20, 100)] {
    for (int i = 0; every(s, period) && i < count; ++i) {
      s.make(s.world.frame == bad * period ? s.lost() : life, life);
    }
  };
}

// The key moves on and never comes back, so the old entries are of no use to anyone.
Step cache_keyed_by_time(Site& s) {
  return [&s, period = period_for(s, 40, 600), rate = s.scale(0.1, 1), entry = Thing()]() mutable {
    if (every(s, period)) entry = make_and_use(s, s.lost());
    s.at_rate(rate, [&] { s.use(entry); });
  };
}

// Loaded over the first moments; a few are used all the time and many never.
Step assets(Site& s, double most, int loading, double use_rate) {
  return [&s, loading, use_rate, batch = 1 + sized(s, 10, most) / loading,
          loaded = std::vector<Thing>()]() mutable {
    for (int i = 0; s.world.frame < loading && i < batch; ++i) loaded.push_back(s.make(kForever));
    s.at_rate(use_rate, [&] { s.use(loaded[pick(s, 1 + loaded.size() / 2, 4)]); });
  };
}

// Loaded a whole level before they are needed, and freed when that next level ends.
Step next_level_preload(Site& s) {
  return [&s, count = sized(s, 4, 60), now = std::vector<Thing>(),
          next = std::vector<Thing>()]() mutable {
    if (s.world.level_begins) {
      for (const Thing thing : now) s.kill(thing);
      now = next;
      next.clear();
    }
    if (std::ssize(next) < count) next.push_back(s.make(kForever));
    if (!now.empty()) s.use(now[s.world.frame % now.size()]);
  };
}

// Piles up unused until the level ends, which the last one never does.
Step debris(Site& s, int lag) {
  s.level_lag = lag;
  return [&s, rate = rate_for(s, 100, 3000)] { s.at_rate(rate, [&] { s.make(kLevel); }); };
}

Step pareto_sessions(Site& s) {
  s.use_period = s.whole(10, 30);
  return [&s, rate = rate_for(s, 500, 3000), least = s.scale(3, 20), shape = s.real(1.05, 1.6)] {
    s.at_rate(rate, [&] {
      const double life = least * std::exp(s.exponential(1 / shape));
      s.make(life, life);
    });
  };
}

Step log_normal_timers(Site& s) {
  return [&s, rate = rate_for(s, 500, 6000), median = s.scale(4, 30), sigma = s.real(1, 1.7)] {
    s.at_rate(rate, [&] { s.make(median * std::exp(sigma * s.normal())); });
  };
}

}  // namespace

std::vector<Scenario> held_out_scenarios() {
  return {
      // Leaking.
      {"text-per-frame", text_per_frame},
      {"rare-and-never-freed", rare_and_never_freed},
      {"handful-of-requests", [](Site& s) { return handful(s, true); }},
      {"handful-never-leased", [](Site& s) { return handful(s, false); }},
      {"share-of-busy-site", [](Site& s) { return traffic(s, true, share_after(s, 0)); }},
      {"every-kth-shell", [](Site& s) { return clockwork(s, sized(s, 5, 60)); }},
      {"one-bad-stretch", one_bad_stretch},
      {"one-lost-wave", one_lost_wave},
      {"skybox-per-level", [](Site& s) { return level_set(s, 1, 1); }},
      {"one-prop-per-level", [](Site& s) { return level_set(s, sized(s, 5, 40), 1); }},
      {"wrapper-with-bad-caller", [](Site& s) { return wrapped(s, true); }},
      {"swept-late-leak", [](Site& s) { return swept(s, traffic(s, true, share_after(s, 0.5))); }},
      {"swept-stuck-sparks", [](Site& s) { return swept(s, clockwork(s, sized(s, 15, 80))); }},
      {"cache-keyed-by-time", cache_keyed_by_time},
      {"ring-slips-at-wrap", [](Site& s) { return ring(s, s.scale(8, 60), true); }},
      {"dialog-leaves-widget", [](Site& s) { return scoped(s, 1, 0.3, s.real(0.3, 1), 0); }},
      {"chunk-leaves-entity", [](Site& s) { return scoped(s, 3, 1, s.real(0.3, 0.6), 0); }},
      {"town-drops-members", [](Site& s) { return town(s, Visits::kInTurn, s.real(0.2, 0.5)); }},
      // Healthy.
      {"assets-seldom-used", [](Site& s) { return assets(s, 600, 1, s.scale(0.02, 1)); }},
      {"preloaded-unused", [](Site& s) { return assets(s, 600, sized(s, 20, 200), 0); }},
      {"wrapper-with-good-callers", [](Site& s) { return wrapped(s, false); }},
      {"memo-uniform", [](Site& s) { return cache(s, Eviction::kNone, 1); }},
      {"memo-skewed", [](Site& s) { return cache(s, Eviction::kNone, s.real(2, 4)); }},
      {"fifo-cache", [](Site& s) { return cache(s, Eviction::kFifo, s.real(1, 3)); }},
      {"lru-cache", [](Site& s) { return cache(s, Eviction::kLru, s.real(2, 6)); }},
      {"random-cache", [](Site& s) { return cache(s, Eviction::kRandom, s.real(1, 4)); }},
      {"direct-mapped-cache", [](Site& s) { return cache(s, Eviction::kDirect, s.real(1, 4)); }},
      {"history-ring", [](Site& s) { return ring(s, s.scale(1.8, 30), false); }},
      {"swept-sparks", [](Site& s) { return swept(s, clockwork(s, 0)); }},
      {"swept-scenery", [](Site& s) { return swept(s, assets(s, 60, 1, 0)); }},
      {"pareto-sessions", pareto_sessions},
      {"log-normal-timers", log_normal_timers},
      {"next-level-preload", next_level_preload},
      {"debris-until-level-ends", [](Site& s) { return debris(s, 0); }},
      {"debris-cleared-late", [](Site& s) { return debris(s, sized(s, 2, 45)); }},
      {"dialog-fades-out", [](Site& s) { return scoped(s, 1, 0.3, 0, sized(s, 3, 20)); }},
      {"chunks-overlap", [](Site& s) { return scoped(s, 3, 1, 0, s.whole(0, 10)); }},
      {"town-used-in-turn", [](Site& s) { return town(s, Visits::kInTurn, 0); }},
      {"town-used-at-random", [](Site& s) { return town(s, Visits::kAtRandom, 0); }},
      {"town-used-on-timer", [](Site& s) { return town(s, Visits::kAllAtOnce, 0); }},
  };
}

}  // namespace simulation
