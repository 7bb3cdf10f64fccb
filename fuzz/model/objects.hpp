// What the containers under test hold.
#pragma once

#include "model/subject.hpp"

namespace tenure::model {

class Hooked : public Payload {
 public:
  explicit Hooked(const Recipe& recipe)
      : Payload(recipe.payload), hooks_(recipe.hooks), id_(recipe.id) {
    hooks_.constructing(id_);
  }
  std::size_t id() const { return id_; }

 protected:
  Hooked(const Hooked& other) : Payload(other), hooks_(other.hooks_), id_(other.id_) {
    hooks_.relocating(id_);
  }
  void destruct() {
    ++value;  // so that nobody can take what is left for the object
    hooks_.destructing(id_);
  }

 private:
  Hooks& hooks_;
  std::size_t id_;
};

struct Moved : Hooked {
  using Hooked::Hooked;
  Moved(Moved&& other) noexcept : Hooked(other) { ++other.value; }  // NOLINT(performance-move-*)
  ~Moved() { destruct(); }
};

struct Copied : Hooked {
  using Hooked::Hooked;
  Copied(const Copied&) = default;
  ~Copied() noexcept(false) { destruct(); }
};

struct alignas(64) Pinned : Hooked {
  using Hooked::Hooked;
  Pinned(Pinned&&) = delete;
  ~Pinned() { destruct(); }
};

struct Twelve : Payload {
  char rest[11];
};

}  // namespace tenure::model
