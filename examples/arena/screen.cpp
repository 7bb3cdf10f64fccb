#include "screen.hpp"

#include <algorithm>
#include <stdexcept>

namespace arena {
namespace {

void check(bool succeeded) {
  if (!succeeded) throw std::runtime_error(SDL_GetError());
}

}  // namespace

Screen::Video::Video(bool headless) {
  if (headless) {
    SDL_setenv("SDL_VIDEODRIVER", "dummy", 1);
    SDL_SetHint(SDL_HINT_FRAMEBUFFER_ACCELERATION, "0");
  }
  check(SDL_Init(SDL_INIT_VIDEO) == 0);
  // With no display, SDL falls back on a window that nobody can see or close.
  if (SDL_GetCurrentVideoDriver() == std::string("offscreen")) {
    SDL_Quit();
    throw std::runtime_error("there is no display; try --headless --minutes 10");
  }
}

Screen::Screen(int width, int height, bool headless) : video_(headless) {
  const int zoom = headless ? 1 : 3;
  window_.reset(SDL_CreateWindow("arena: arrows or WASD move, space fires, escape quits",
                                 SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, zoom * width,
                                 zoom * height, 0));
  check(window_ != nullptr);
  renderer_.reset(SDL_CreateRenderer(window_.get(), -1, headless ? SDL_RENDERER_SOFTWARE : 0));
  check(renderer_ != nullptr);
  check(SDL_RenderSetLogicalSize(renderer_.get(), width, height) == 0);
}

TextureRef Screen::make_texture(const Image& image, const std::string& label) {
  const int height = static_cast<int>(image.pixels.size()) / image.width;
  const int pitch = image.width * static_cast<int>(sizeof(Colour));
  std::unique_ptr<SDL_Texture, SdlDeleter> sdl(SDL_CreateTexture(
      renderer_.get(), SDL_PIXELFORMAT_ARGB8888, SDL_TEXTUREACCESS_STATIC, image.width, height));
  check(sdl && SDL_UpdateTexture(sdl.get(), nullptr, image.pixels.data(), pitch) == 0);
  // Blending is slow in software, and an opaque image needs none.
  if (std::ranges::count(image.pixels, Colour{0}) != 0) {
    SDL_SetTextureBlendMode(sdl.get(), SDL_BLENDMODE_BLEND);
  }

  // One line makes them all. The report tells its callers apart by their stacks.
  TextureRef texture = textures_.create(std::move(sdl), image.width, height);  // every texture
  textures_.describe(texture.handle(), label, image.pixels.size() * sizeof(Colour));
  return texture;
}

TextureRef Screen::asset(const std::string& name, const std::function<Image()>& paint) {
  tenure::Handle<Texture>& cached = assets_[name];
  if (TextureRef texture = textures_.lock(cached)) return texture;
  TextureRef texture = make_texture(paint(), name);
  cached = texture.handle();
  textures_.keep(cached);  // a sprite may go undrawn for many levels, and is no leak for that
  return texture;
}

void Screen::draw(const TextureRef& texture, int left, int top) {
  const auto leased = texture.lease();
  const SDL_Rect where{left, top, leased->width, leased->height};
  SDL_RenderCopy(renderer_.get(), leased->sdl.get(), nullptr, &where);
}

void Screen::present() {
  SDL_RenderPresent(renderer_.get());
  textures_.collect({.max_objects = 4});
}

}  // namespace arena
