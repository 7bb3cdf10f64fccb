// An SDL window and the textures that it draws. The rest of the game knows them only by handle.
#pragma once

#include <SDL.h>

#include <cstdint>
#include <memory>
#include <string>
#include <tenure/pool.hpp>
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
using TextureHandle = tenure::Handle<Texture>;

// Throws std::runtime_error when SDL fails.
class Screen {
 public:
  // A headless screen draws everything too, in software, into memory.
  Screen(int width, int height, bool headless);

  TextureHandle make_texture(const Image& image, const std::string& label);
  // The same, for a texture that is meant to last as long as the screen.
  TextureHandle make_asset(const Image& image, const std::string& label);
  void destroy(TextureHandle texture) { textures_.destroy(texture); }

  void draw(TextureHandle texture, int left, int top);
  void present() { SDL_RenderPresent(renderer_.get()); }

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
  tenure::Pool<Texture> textures_{"textures"};
};

}  // namespace arena
