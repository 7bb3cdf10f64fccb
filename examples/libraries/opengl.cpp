// Tracks OpenGL's texture names. A thumbnail is drawn into a texture, which is deleted once the
// picture has been read back, but not when the picture turns out to be blank.
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl3.h>

#include <array>
#include <cstdio>
#include <string_view>
#include <tenure/timeline.hpp>
#include <tenure/tracker.hpp>

namespace {

const tenure::Tracker textures{"gl.textures"};

// A site that is passed on makes reports name the caller of a helper such as this.
GLuint make_texture(GLsizei side, tenure::Site site = tenure::Site::current()) {
  GLuint name = 0;
  glGenTextures(1, &name);
  glBindTexture(GL_TEXTURE_2D, name);
  glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, side, side, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
  textures.created(name, static_cast<std::uint64_t>(side * side) * 4, site);
  return name;
}

void draw_into(GLuint name, float opacity) {
  textures.used(name);
  glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, name, 0);
  glClearColor(1, 1, 1, opacity);
  glClear(GL_COLOR_BUFFER_BIT);
}

void delete_texture(GLuint name, tenure::Site site = tenure::Site::current()) {
  textures.destroyed(name, site);
  glDeleteTextures(1, &name);
}

bool draw_thumbnail(float opacity, bool repaired) {
  const GLuint texture = make_texture(32);  // leakreport names this line
  draw_into(texture, opacity);
  std::array<GLubyte, 4> pixel{};
  glReadPixels(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, pixel.data());
  if (pixel[3] == 0) {
    if (repaired) delete_texture(texture);
    return false;
  }
  delete_texture(texture);
  return true;
}

bool open_context_without_window() {
  EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
  if (eglInitialize(display, nullptr, nullptr) != EGL_TRUE) return false;
  const std::array<EGLint, 3> version{EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE};
  EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, nullptr, version.data());
  return context != nullptr && eglMakeCurrent(display, nullptr, nullptr, context) == EGL_TRUE;
}

}  // namespace

int main(int count, char** arguments) {
  const bool repaired = count > 1 && std::string_view(arguments[1]) == "--repaired";
  if (!open_context_without_window()) {
    std::fputs("Mesa's surfaceless OpenGL driver was not found\n", stderr);
    return 77;
  }
  GLuint framebuffer = 0;
  glGenFramebuffers(1, &framebuffer);
  glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
  const GLuint screen = make_texture(64);

  for (int frame = 0; frame < 3600; ++frame) {
    // Every fifth picture is blank.
    if (frame % 12 == 0) draw_thumbnail(frame % 60 == 24 ? 0 : 1, repaired);
    draw_into(screen, 1);
    tenure::frame();
  }

  int held = 0;
  for (GLuint name = 1; name < 1000; ++name) held += glIsTexture(name);
  std::printf("%d held\n", held);
}
