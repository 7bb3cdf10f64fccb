// The standard library's pointers, linked once with the system's malloc and once with mimalloc.
// They iterate over the caller's list of them.
#include <memory>

#include "operations.hpp"

namespace {

// It checks nothing.
template <class T>
struct Raw {
  using Handle = T*;

  explicit Raw(std::uint32_t /*count*/) {}
  static Handle create(const T& value) { return new T(value); }
  static void destroy(Handle handle) { delete handle; }
  static std::uint64_t read(Handle handle) { return handle->words[0]; }
  static std::uint64_t sum(const std::vector<Handle>& live) {
    std::uint64_t total = 0;
    for (const T* object : live) total += object->words[0];
    return total;
  }
};

// An object owns itself, which spares a list of owners.
template <class T>
struct Weak {
  struct Node {
    T object;
    std::shared_ptr<Node> self = nullptr;
  };
  using Handle = std::weak_ptr<Node>;

  explicit Weak(std::uint32_t /*count*/) {}
  static Handle create(const T& value) {
    auto node = std::make_shared<Node>(Node{value});
    Node& made = *node;
    return made.self = std::move(node);
  }
  static void destroy(Handle& handle) {
    if (const auto node = handle.lock()) node->self.reset();
    handle.reset();
  }
  static std::uint64_t read(const Handle& handle) {
    const auto node = handle.lock();
    return node ? node->object.words[0] : 0;
  }
  static std::uint64_t sum(const std::vector<Handle>& live) {
    std::uint64_t total = 0;
    for (const Handle& handle : live) total += read(handle);
    return total;
  }
};

}  // namespace

int main(int /*count*/, char** words) {
  Arguments(words).choose({{"new", operations<Raw>}, {"weak_ptr", operations<Weak>}});
}
