#include <string>
#include <vector>

using Path = std::string;
using tenure::Handle;
struct Texture {
  int width, height;
};
struct Node {
  std::string name;
  std::vector<int> children;
};
Texture decode(const Path& path);
void draw(const auto& /*texture*/) {}
extern tenure::Pool<Texture> textures;
extern tenure::Pool<Node> nodes;
extern Handle<Node> root;
extern unsigned submitted_frame, completed_frame;
