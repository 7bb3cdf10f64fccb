// subject FRAMES [PART[=N]...]: a program with whichever leaks and faults a test asks for.
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tenure/pool.hpp"
#include "tenure/timeline.hpp"

namespace {

struct Texture {
  int width, height;
};
using Id = tenure::Handle<Texture>;

tenure::Pool<Texture> textures{"textures"};
tenure::FixedPool<int> voices{"voices", 4000};
tenure::FixedPool<int, tenure::Handle32<int>> sparks{"sparks", 16};

Id make_texture() {
  return textures.create(1, 1);  // wrapper
}

void draw_score(int frame, int period) {
  if (frame % period != 0) return;
  const Id texture = make_texture();  // score
  textures.describe(texture, "score " + std::to_string(frame), 1000);
}

void draw_cursor(int /*frame*/, int /*value*/) { textures.destroy(make_texture()); }

void load_assets(int frame, int count) {
  for (int i = 0; i < count && frame == 0; ++i) make_texture();  // assets
}

void play_voices(int /*frame*/, int which) {
  if (which != 2) voices.create();
  if (which != 1) voices.create();
}

void build_tree(int depth) {
  depth == 0 ? static_cast<void>(make_texture()) : build_tree(depth - 1);
}

template <int Kind>
void make_kind() {
  make_texture();
}

void make_kinds(int /*frame*/, int which) { which == 1 ? make_kind<1>() : make_kind<2>(); }

void keep_all(int /*frame*/, int /*value*/) {
  static tenure::Pool<int> resident{"resident", {.resident = true}};
  resident.create();
  textures.keep(make_texture());
}

void expect_gone(int frame, int when) {
  if (frame == when) voices.expect_destroyed(voices.create());
}

void one_scope(int frame, int /*value*/) {
  if (frame != 100) return;
  const tenure::Scope dialog{"dialog"};
  make_texture();
}

// A short level, and then one that is never finished. Each piles up debris.
void play_levels(int frame, int first_length) {
  static tenure::Scope level{"level"};
  if (frame == first_length) {
    voices.clear();
    level = tenure::Scope("level");
  }
  voices.create();
}

// Loses one in fifty until the menu, which frees them all and then goes on using the same site.
void play_until_menu(int frame, int menu) {
  static std::vector<tenure::Handle<int>> ring(100);
  if (frame == menu) voices.clear();
  auto& voice = ring[static_cast<std::size_t>(frame) % ring.size()];
  if (voices.contains(voice) && (frame % 50 != 0 || frame > menu)) voices.destroy(voice);
  voice = voices.create();
}

void save_game(int frame, int when) {
  if (frame != when) return;
  for (const Id texture : textures.handles()) textures.lease(texture);
}

void hold_lease(int frame, int frames) {
  static tenure::Lease<int> lease;
  if (frame == 0) lease = voices.lease(voices.create());  // long lease
  if (frame == frames) lease.reset();
}

void destroy_twice(int frame, int times) {
  if (frame >= times) return;
  const auto voice = voices.create();
  voices.destroy(voice);
  voices.destroy(voice);  // second destroy
}

const std::map<std::string, std::function<void(int frame, int value)>> kParts = {
    {"score", draw_score},
    {"cursor", draw_cursor},
    {"assets", load_assets},
    {"voices", play_voices},
    {"tree", [](int frame, int /*value*/) { build_tree(1 + frame % 200); }},
    {"kind", make_kinds},
    {"kept", keep_all},
    {"overdue", expect_gone},
    {"scope", one_scope},
    {"levels", play_levels},
    {"menu", play_until_menu},
    {"save", save_game},
    {"lease", hold_lease},
    {"sparks", [](int /*frame*/, int /*value*/) { sparks.destroy(sparks.create()); }},
    {"twice", destroy_twice},
    {"crash", [](int frame, int when) { frame == when ? std::abort() : void(); }},
};

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 2, argv + argc);
  for (int frame = 0; frame < std::stoi(argv[1]); ++frame) {
    if (frame % 250 == 0) tenure::mark(frame % 500 == 0 ? "day" : "night");
    for (const std::string& word : words) {
      const std::size_t equals = word.find('=');
      kParts.at(word.substr(0, equals))(
          frame, equals < word.size() ? std::stoi(word.substr(equals + 1)) : 1);
    }
    tenure::frame();
  }
}
