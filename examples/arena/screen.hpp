// An SDL window and the textures that it draws. The rest of the game holds them by Ref.
#pragma once

#include <SDL.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <tenure/shared_pool.hpp>
#include <vector>

namespace arena {

using Colour = std::uint32_t;  // 0xAARRGGBB

struct Image {
  int width;
  std::vector<Colour> pixels;  // row by row
};

struct SdlDeleter {
  void operator()(SDL_Window* window) const { SDL_DestroyWindow(window); }
  void operator()(SDL_Renderer* renderer) const { SDL_DestroyRenderer(renderer); }
  void operator()(SDL_Texture* texture) const { SDL_DestroyTexture(texture); }
};

struct Texture {
  std::unique_ptr<SDL_Texture, SdlDeleter> sdl;
  int width;
  int height;
};
using TextureRef = tenure::Ref<Texture>;

// Throws std::runtime_error when SDL fails.
class Screen {
 public:
  // A headless screen draws everything too, in software, into memory.
  Screen(int width, int height, bool headless);

  TextureRef make_texture(const Image& image, const std::string& label);
  // The texture of this name. It is painted only if there is none.
  TextureRef asset(const std::string& name, const std::function<Image()>& paint);

  void draw(const TextureRef& texture, int left, int top);
  // Shows the frame, and frees a few of the textures that nobody holds.
  void present();

 private:
  struct Video {
    explicit Video(bool headless);
    Video(const Video&) = delete;
    ~Video() { SDL_Quit(); }
  };

  // Members die last to first, so the pool frees every texture, leaked or not, before SDL quits.
  Video video_;
  std::unique_ptr<SDL_Window, SdlDeleter> window_;
  std::unique_ptr<SDL_Renderer, SdlDeleter> renderer_;
  tenure::SharedPool<Texture> textures_{"textures"};
  std::map<std::string, tenure::Handle<Texture>> assets_;  // weak: the cache keeps nothing alive
};

}  // namespace arena
