// Scenarios drawn from what games and servers do, with traffic in rushes and lulls.
#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "simulation.hpp"
#include "tenure/timeline.hpp"

namespace simulation {
namespace {

using tenure::Scope;

using Things = std::deque<Thing>;

Step all(const std::vector<Step>& steps) {
  return [steps] { std::ranges::for_each(steps, &Step::operator()); };
}

// Between `low` and `high` arrivals in the whole run, on average, in rushes and lulls.
Step traffic(Site& s, double low, double high, const Step& arrive) {
  const double rate = s.scale(low, high) / s.world.frames;
  const double spell = s.scale(5, s.world.frames / 40.0);
  const double quiet = s.real(0, 0.5);
  return [=, &s, gain = 1.0]() mutable {
    if (s.chance(1 / spell)) gain = s.chance(quiet) ? 0 : s.exponential(1 / (1 - quiet));
    s.at_rate(rate * gain, arrive);
  };
}

// Between `low` and `high` events, unevenly spaced but spread over the whole run.
Step events(Site& s, double low, double high, const Step& happen) {
  const double gap = s.world.frames / s.scale(low, high);
  return [=, &s, next = s.real(0, gap)]() mutable {
    if (s.world.frame < next) return;
    next += s.real(0.2, 1.8) * gap;
    happen();
  };
}

Step each_level(Site& s, const Step& begin) {
  return [=, &s] { s.world.level_begins ? begin() : void(); };
}

// `count` calls in one frame, or spread over a few, at that share of the run.
Step burst(Site& s, double when, int count, const Step& arrive) {
  return [=, &s, per_frame = 1 + count / s.whole(1, 20)]() mutable {
    if (s.world.progress() < when) return;
    for (int i = 0; i < per_frame && count > 0; ++i, --count) arrive();
  };
}

Thing spawn(Site& s, bool lost, double life, double used_for) {
  return s.make(lost ? s.lost() : life, used_for);
}

// Objects that are needed for a few frames, and are then destroyed unless `lost` says otherwise.
Step brief(Site& s, const std::function<bool()>& lost) {
  return [=, &s, mean = s.scale(2, 40)] {
    const double life = 1 + s.exponential(mean);
    spawn(s, lost(), life, life);
  };
}

// Leases one of the objects, the older ones more often when `skew` is above 1.
void use_any(Site& s, const Things& things, double skew = 1) {
  const double place = std::pow(s.real(), skew) * static_cast<double>(things.size());
  if (!things.empty()) s.use(things[static_cast<std::size_t>(place)]);
}

void kill_all(Site& s, Things& things) {
  for (const Thing thing : std::exchange(things, {})) s.kill(thing);
}

// An update loop that runs less often than every frame.
Step sweeps(Site& s) {
  return events(s, 300, 900, [&s] {
    for (auto [thing, value] : s.pool.each()) ++value;
  });
}

// A busy site that loses a share of its objects during part of the run.
Step loses_between(Site& s, double from, double to) {
  const double share = s.scale(0.03, 0.6);
  return traffic(s, 1500, 6000, brief(s, [=, &s] {
                   return s.world.progress() > from && s.world.progress() < to && s.chance(share);
                 }));
}

constexpr Scenario kScenarios[] = {
    {"hud-remakes-its-text-every-frame",
     [](Site& s) -> Step { return [&s] { s.make(s.lost(), 1); }; }},
    {"reconnect-abandons-the-old-socket",
     [](Site& s) -> Step {
       return [&s, gap = s.world.frames / s.scale(8, 30), next = 0.0]() mutable {
         if (s.world.frame < next) return;
         next += s.real(0.2, 1.8) * gap;
         spawn(s, next < s.world.frames, kForever, next - s.world.frame);
       };
     }},
    {"bullets-that-leave-the-map-stay",
     [](Site& s) {
       auto stray = std::make_shared<bool>();
       return all(
           {events(s, 8, 100, [=] { *stray = true; }),
            traffic(s, 4000, 20000, brief(s, [=] { return std::exchange(*stray, false); }))});
     }},
    {"outages-drop-requests-in-flight",
     [](Site& s) {
       auto failing = std::make_shared<int>();
       return all({events(s, 4, 12, [=, &s] { *failing += s.whole(2, 30); }),
                   traffic(s, 2000, 8000, [=, &s, median = s.scale(2, 15)] {
                     spawn(s, *failing > 0, median * std::exp(s.normal()), 1);
                     *failing = std::max(*failing - 1, 0);
                   })});
     }},
    {"one-explosion-orphans-its-debris",
     [](Site& s) -> Step {
       return [&s, when = s.real(0.15, 0.65), blasts = s.real(20, 80), done = false]() mutable {
         const bool lost = !done && s.world.progress() >= when;
         if (!lost && !s.chance(blasts / s.world.frames)) return;
         done |= lost;
         for (int left = s.whole(15, 90); left > 0; --left) spawn(s, lost, s.real(20, 60), 20);
       };
     }},
    {"level-music-is-never-unloaded",
     [](Site& s) {
       auto track = std::make_shared<Thing>();
       return all({each_level(s, [=, &s] { *track = s.make(s.lost()); }),
                   events(s, 200, 2000, [=, &s] { s.use(*track); })});
     }},
    {"level-unload-skips-attached-props",
     [](Site& s) {
       return each_level(s, [&s, size = s.scale(20, 300), share = s.scale(0.02, 0.3)] {
         const int count = static_cast<int>(size * s.real(0.5, 1.5));
         for (int i = 0; i < count; ++i) spawn(s, i < share * count, kLevel, s.real(0, 60));
       });
     }},
    {"one-caller-of-the-loader-never-releases",
     [](Site& s) {
       const auto load = [&s](bool lost, double life) { spawn(s, lost, life, 10); };
       return all({burst(s, 0, s.whole(20, 300), [=] { load(false, kForever); }),
                   traffic(s, 200, 1500, [=] { load(false, kLevel); }),
                   traffic(s, 500, 4000, [=, &s] { load(false, s.real(10, 80)); }),
                   events(s, 10, 200, [=] { load(true, 0); })});
     }},
    {"dead-enemies-stay-in-the-update-list",
     [](Site& s) {
       const auto lost = [&s, share = s.scale(0.04, 0.3)] { return s.chance(share); };
       return all({sweeps(s), traffic(s, 400, 900, brief(s, lost))});
     }},
    {"closing-the-shop-leaves-its-listeners",
     [](Site& s) -> Step {
       auto shop = std::make_shared<Scope>();
       return [=, &s, gap = s.world.frames / s.scale(6, 30), lost = s.whole(1, 4),
               opens = s.whole(1, 200), closes = -1]() mutable {
         if (s.world.frame == closes) *shop = Scope();
         if (s.world.frame != opens) return;
         const int stay = s.whole(10, 50);
         closes = opens + stay + 1;
         opens = closes + static_cast<int>(s.real(0.2, 1.6) * gap);
         *shop = Scope("shop");
         for (int i = s.whole(8, 20); i > 0; --i) spawn(s, i <= lost, stay, stay);
       };
     }},
    {"config-reload-breaks-timer-cancelling",
     [](Site& s) { return loses_between(s, s.real(0.3, 0.7), 1); }},
    {"splashes-are-lost-while-it-rains",
     [](Site& s) {
       const double from = s.real(0.1, 0.5);
       return loses_between(s, from, from + s.real(0.1, 0.3));
     }},
    {"sessions-without-a-logout-never-expire",
     [](Site& s) {
       const double mean = s.world.frames * s.scale(0.003, 0.03);
       return traffic(s, 300, 800, [=, &s, share = s.scale(0.05, 0.5)] {
         const double life = s.exponential(mean);
         spawn(s, s.chance(share), life, std::min(life, 100.0));
       });
     }},
    {"cache-keys-include-a-timestamp",
     [](Site& s) {
       auto hot = std::make_shared<Things>();
       return all({traffic(s, 1000, 5000, [=, &s] { use_any(s, *hot); }),
                   traffic(s, 300, 3000, [=, &s, keys = s.scale(10, 100)] {
                     const bool repeats = s.real(0, keys) > static_cast<double>(hot->size());
                     const Thing entry = spawn(s, !repeats, kForever, 1);
                     if (repeats) hot->push_back(entry);
                   })});
     }},
    {"teleports-strand-streamed-chunks",
     [](Site& s) {
       auto near = std::make_shared<Things>();
       return all({traffic(s, 2000, 6000, [=, &s] { use_any(s, *near); }),
                   events(s, 5, 15, [=, &s] { s.leaked += std::exchange(*near, {}).size(); }),
                   events(s, 300, 1500, [=, &s, window = s.scale(6, 30)] {
                     near->push_back(s.make(kForever, 1));
                     if (static_cast<double>(near->size()) <= window) return;
                     s.kill(near->front());
                     near->pop_front();
                   })});
     }},
    {"periodic-purge-misses-some-entries",
     [](Site& s) {
       auto listed = std::make_shared<Things>();
       return all({events(s, 8, 40, [=, &s] { kill_all(s, *listed); }),
                   traffic(s, 1500, 6000, [=, &s, share = s.scale(0.01, 0.15)] {
                     const bool lost = s.chance(share);
                     const Thing entry = spawn(s, lost, kForever, 1);
                     if (!lost) listed->push_back(entry);
                   })});
     }},
    // The rest are healthy.
    {"loading-screen-reads-every-asset",
     [](Site& s) {
       auto assets = std::make_shared<Things>();
       const auto load = [=, &s] { assets->push_back(s.make(kForever)); };
       const int count = s.whole(30, 2000);
       return all({burst(s, s.real(0, 0.02), count, load),
                   traffic(s, 50, 5000, [=, &s] { use_any(s, *assets, 6); })});
     }},
    {"boss-assets-load-once-and-stay",
     [](Site& s) {
       const double when = s.real(0.2, 0.8);
       return burst(s, when, s.whole(5, 80), [&s] { s.make(kForever, s.real(0, 150)); });
     }},
    {"lru-cache-evicts-at-capacity",
     [](Site& s) {
       std::vector<std::pair<int, Thing>> entries;
       return traffic(s, 3000, 8000, [=, &s, room = s.scale(30, 400)]() mutable {
         const int key = static_cast<int>(std::pow(s.real(), 3) * room * 6);
         const auto hit = std::ranges::find(entries, key, &std::pair<int, Thing>::first);
         const Thing entry = hit == entries.end() ? s.make(kForever) : hit->second;
         if (hit != entries.end()) entries.erase(hit);
         entries.emplace_back(key, entry);
         s.use(entry);
         if (static_cast<double>(entries.size()) <= room) return;
         s.kill(entries.front().second);
         entries.erase(entries.begin());
       });
     }},
    {"glyphs-are-drawn-on-first-use",
     [](Site& s) {
       const double alphabet = s.scale(40, 400);
       return traffic(s, 3000, 12000, [=, &s, glyphs = std::map<int, Thing>()]() mutable {
         const auto [glyph, fresh] = glyphs.try_emplace(static_cast<int>(s.scale(1, alphabet)));
         if (fresh) glyph->second = s.make(kForever);
         s.use(glyph->second);
       });
     }},
    {"decal-ring-overwrites-its-oldest",
     [](Site& s) {
       const double total = s.scale(300, 5000);
       return traffic(s, total, total,
                      [&s, room = total * s.scale(0.03, 0.5), ring = Things()]() mutable {
                        ring.push_back(s.make(kForever));
                        if (static_cast<double>(ring.size()) <= room) return;
                        s.kill(ring.front());
                        ring.pop_front();
                      });
     }},
    {"sparks-and-torches-are-only-iterated",
     [](Site& s) {
       return all({sweeps(s), traffic(s, 500, 4000, [&s, torches = s.whole(5, 60)]() mutable {
                     s.make(--torches >= 0 ? kForever : s.real(10, 90));
                   })});
     }},
    {"dropped-loot-waits-to-be-picked-up",
     [](Site& s) {
       const double median = s.world.frames * s.scale(0.001, 0.01);
       return traffic(s, 300, 5000, [=, &s, spread = s.real(0.8, 1.6)] {
         s.make(median * std::exp(spread * s.normal()), 1);
       });
     }},
    {"a-few-connections-stay-for-hours",
     [](Site& s) {
       auto open = std::make_shared<Things>();
       const auto ping_fails = [&s](Thing thing) { return !s.pool.try_lease(thing); };
       return all({events(s, 25, 150, [=] { std::erase_if(*open, ping_fails); }),
                   traffic(s, 500, 4000, [=, &s, least = s.scale(2, 20), tail = s.real(0.7, 1.4)] {
                     open->push_back(s.make(least * std::exp(s.exponential(1 / tail)), 1));
                   })});
     }},
    {"next-level-is-preloaded",
     [](Site& s) {
       auto next = std::make_shared<Things>();
       auto current = std::make_shared<Things>();
       const auto turn = [=, &s] {
         kill_all(s, *current);
         std::swap(*current, *next);
         for (int i = s.whole(20, 150); i > 0; --i) next->push_back(s.make(kForever));
       };
       return all({each_level(s, turn), traffic(s, 500, 6000, [=, &s] { use_any(s, *current); })});
     }},
    {"level-teardown-is-spread-over-frames",
     [](Site& s) {
       s.level_lag =
           static_cast<int>(s.scale(2, std::min(120.0, 0.2 * s.world.frames / s.world.levels)));
       return each_level(s, [&s, size = s.scale(20, 300), growth = s.real(0, 0.5)] {
         s.at_rate(size * (1 + growth * s.world.level), [&s] { s.make(kLevel, 5); });
       });
     }},
    {"corpses-pile-up-until-the-level-ends",
     [](Site& s) {
       return traffic(s, 300, 5000, [&s, share = s.scale(0.05, 1)] {
         s.make(s.chance(share) ? kLevel : s.real(10, 40), 10);
       });
     }},
    {"city-grows-and-every-house-is-taxed",
     [](Site& s) {
       auto houses = std::make_shared<Things>();
       return all({traffic(s, 50, 800, [=, &s] { houses->push_back(s.make(kForever)); }),
                   events(s, 15, 80, [=, &s] {
                     for (const Thing house : *houses) s.use(house);
                   })});
     }},
    {"accounts-sign-up-and-return-at-random",
     [](Site& s) {
       auto users = std::make_shared<Things>();
       const auto visit = [=, &s, rate = s.scale(15, 80) / s.world.frames] {
         s.at_rate(rate * static_cast<double>(users->size()), [&] { use_any(s, *users); });
       };
       return all({visit, traffic(s, 60, 500, [=, &s, trials = s.real(0, 0.7)] {
                     users->push_back(s.make(s.chance(trials) ? s.real(5, 50) : kForever, 1));
                   })});
     }},
    {"shaders-compile-lazily-around-autosaves",
     [](Site& s) -> Step {
       auto save = std::make_shared<Scope>();
       return [=, &s, left = s.whole(10, 80), pace = s.scale(8, 40),
               saves = s.scale(4, 30)]() mutable {
         const bool compiles = s.chance(left * pace / s.world.frames);
         if (s.chance(0.15)) *save = Scope();
         if (s.chance(compiles ? 0.1 : saves / s.world.frames)) *save = Scope("autosave");
         if (compiles) s.make(kForever, s.real(0, 30));
         left -= compiles ? 1 : 0;
       };
     }},
    {"collector-frees-garbage-in-batches",
     [](Site& s) {
       auto garbage = std::make_shared<Things>();
       return all({events(s, 5, 30, [=, &s] { kill_all(s, *garbage); }),
                   traffic(s, 500, 8000, [=, &s] { garbage->push_back(s.make(kForever, 1)); })});
     }},
    {"unredeemed-tokens-expire-on-a-timer",
     [](Site& s) {
       const double expiry = s.world.frames * s.scale(0.04, 0.35);
       return traffic(s, 500, 5000, [=, &s, share = s.scale(0.03, 0.6)] {
         s.make(s.chance(share) ? expiry : s.exponential(10), 1);
       });
     }},
    {"jobs-queue-up-while-the-worker-stalls",
     [](Site& s) {
       auto resumes = std::make_shared<double>();
       const auto stall = [=, &s] { *resumes = s.world.frame + s.world.frames * s.real(.01, .08); };
       const auto add = [=, &s] { s.make(std::max(*resumes - s.world.frame, s.real(1, 15))); };
       return all({events(s, 4, 10, stall), traffic(s, 1000, 8000, add)});
     }},
    {"some-summons-join-the-party-for-good",
     [](Site& s) {
       auto party = std::make_shared<Things>();
       const Step orders = traffic(s, 300, 3000, [=, &s] { use_any(s, *party); });
       return all({orders, traffic(s, 500, 4000, [=, &s] {
                     const bool joins = party->size() < 12 && s.chance(0.01);
                     const Thing summon = s.make(joins ? kForever : s.real(10, 80), 10);
                     if (joins) party->push_back(summon);
                   })});
     }},
    {"spare-buffers-stay-at-the-high-water-mark",
     [](Site& s) {
       return events(s, 200, 1500, [&s, usual = s.scale(2, 20), buffers = Things()]() mutable {
         const auto needed = static_cast<std::size_t>(usual * std::exp(0.6 * s.normal()));
         while (buffers.size() < needed) buffers.push_back(s.make(kForever));
         for (std::size_t i = 0; i < needed; ++i) s.use(buffers[i]);
       });
     }},
    {"waves-get-bigger-until-the-player-quits",
     [](Site& s) {
       return events(s, 10, 40, [&s, last = s.scale(20, 200), power = s.real(1, 2.5)] {
         s.at_rate(2 + last * std::pow(s.world.progress(), power),
                   [&s] { s.make(s.world.frames * s.real(0.005, 0.06), 30); });
       });
     }},
};

}  // namespace

std::vector<Scenario> story_scenarios() { return {std::begin(kScenarios), std::end(kScenarios)}; }

}  // namespace simulation
