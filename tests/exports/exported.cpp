// The program whose reports the tests read. Its first argument chooses a play.
#include <algorithm>
#include <chrono>
#include <csignal>
#include <string>
#include <tenure/pool.hpp>
#include <tenure/shared_pool.hpp>
#include <tenure/timeline.hpp>
#include <thread>
#include <vector>

namespace {

using Pool = tenure::Pool<int>;
using Handle = tenure::Handle<int>;
using tenure::Site;

constexpr int kFrames = 2048;

Handle make_texture(Pool& textures, const std::string& label) {
  const auto texture = textures.create(0);  // every texture
  textures.describe(texture, label, 1024);
  return texture;
}

void draw_score(Pool& textures, int frame, bool leak) {
  const auto texture = make_texture(textures, "score " + std::to_string(frame));  // the leak
  if (!leak) textures.destroy(texture);
}

// 128 textures leak, 300 sounds are a suspect, and 50 bullets are healthy but arrive at frame 512.
void game(bool leak) {
  Pool textures{"textures"};
  Pool sounds{"sounds"};
  Pool bullets{"bullets"};
  for (int i = 0; i < 300; ++i) sounds.create(i);  // the suspect
  const auto cursor = make_texture(textures, "cursor");
  std::vector<Handle> flying;
  tenure::Scope level;
  for (int frame = 0; frame < kFrames; ++frame) {
    if (frame == 512) {
      tenure::mark("boss");
      level = tenure::Scope("lair");
      for (int i = 0; i < 50; ++i) flying.push_back(bullets.create(i));  // the bullets
    }
    if (frame % 16 == 0) draw_score(textures, frame, leak);
    for (const auto bullet : flying) ++*bullets.lease(bullet);
    ++*textures.lease(cursor);
    tenure::frame();
  }
}

void misuse() {
  Pool voices{"voices"};
  const auto voice = voices.create(0);
  voices.destroy(voice);
  for (int i = 0; i < 3; ++i) voices.destroy(voice);  // the violation
}

// A leak and a violation, with `text` in every string that a program can choose.
void named(const char* text, const char* file, unsigned line) {
  Pool pool{text};
  const Site site = Site::current(file, line, text);
  tenure::mark(text);
  tenure::Scope scope{text};
  const auto leaked = pool.create(0, site);
  pool.describe(leaked, text);
  pool.expect_destroyed(leaked);
  const auto dead = pool.create(0);
  pool.describe(dead, text);
  pool.destroy(dead, site);
  pool.destroy(dead, site);
  scope = {};
  for (int frame = 0; frame < kFrames; ++frame) tenure::frame();
}

struct Node {
  tenure::Ref<Node> next;
};

// A loop, a chain to a root and a backlog, whose pool, labels and root's function are named `text`.
void holding(const char* text) {
  tenure::SharedPool<Node> nodes{text};
  const auto make = [&](const std::string& label) {
    auto node = nodes.create();
    nodes.describe(node.handle(), label);
    return node;
  };
  if (const auto ping = make(text)) {
    ping->next = make("pong");
    ping->next->next = ping;  // the loop
  }
  const auto root = nodes.lock(make(text).handle(), Site::current("root.cpp", 1, text));
  const auto leaf = nodes.create().handle();
  nodes.expect_destroyed(leaf);
  root->next = nodes.lock(leaf);  // the holder
  Pool buffers{"buffers"};
  buffers.destroy_later(buffers.create(0));  // the request
  for (int frame = 0; frame < kFrames; ++frame) tenure::frame();
}

void many_sites() {
  Pool pool{"things"};
  for (unsigned frame = 0; frame < kFrames; ++frame) {
    for (unsigned line = 10 * frame + 1; line <= std::min(10 * frame + 10, 10'000U); ++line) {
      pool.expect_destroyed(pool.create(0, Site::current("many.cpp", line, "spawn")));
    }
    tenure::frame();
  }
}

void without_frames() {
  static Pool& sessions = *new Pool{"sessions"};  // it outlasts the last tick
  sessions.expect_destroyed(sessions.create(0));
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
}

}  // namespace

int main(int argc, char** argv) {
  const std::string play = argc > 1 ? argv[1] : "";
  if (play == "misusing") misuse();
  for (const char* kind : {"leaking", "repaired", "misusing", "crashing"}) {
    if (play == kind) game(play != "repaired");
  }
  if (play == "crashing") std::raise(SIGSEGV);
  if (play == "short") tenure::frame();
  if (play == "named") named(argv[2], argv[3], static_cast<unsigned>(std::stoul(argv[4])));
  if (play == "holding") holding(argv[2]);
  if (play == "many") many_sites();
  if (play == "frameless") without_frames();
}
