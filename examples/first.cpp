#include <cstdio>
#include <string>
#include <tenure/pool.hpp>
#include <tenure/timeline.hpp>

struct Label {
  std::string text;
};

int main() {
  tenure::Pool<Label> labels{"labels"};  // frees all that it holds at exit
  tenure::Handle<Label> score;

  for (int frame = 0; frame < 3600; ++frame) {
    if (frame % 60 == 0) {
      // The bug: labels.destroy(score) is missing here.
      score = labels.create("score " + std::to_string(frame));  // leakreport names this line
    }
    const auto label = labels.lease(score);  // a checked pointer, good until its scope ends
    if (frame % 600 == 0) std::puts(label->text.c_str());
    tenure::frame();
  }

  labels.destroy(score);
  if (!labels.try_lease(score)) std::puts("a dead handle never comes back");
}
