// Strings in the public headers, which cannot afford to include <string> or <string_view>.
#pragma once

#include <cstddef>
#include <type_traits>

#include "tenure/detail/compiler.hpp"

namespace tenure::detail {

// A string parameter: a C string, std::string, std::string_view or the like. It is never kept.
struct Text {
  constexpr Text(const char* text) : data(text != nullptr ? text : "") {
    while (data[size] != '\0') ++size;
  }
  template <class String>
  requires requires(const String& s) { static_cast<const char*>(s.data() + s.size()); }
  constexpr Text(const String& text) : data(text.data()), size(text.size()) {}

  const char* data;
  std::size_t size = 0;
};

// A pool's own copy of its name. Only a long name given at run time allocates.
class Name {
 public:
  constexpr explicit Name(Text text) : size_(text.size) {
    if (std::is_constant_evaluated() && size_ > sizeof short_) {
      constant_ = text.data;
      return;
    }
    if (size_ > sizeof short_) long_ = new char[size_];
    char* copy = long_ != nullptr ? long_ : short_;
    for (std::size_t i = 0; i < size_; ++i) copy[i] = text.data[i];
  }
  Name(Name&& other) noexcept { *this = static_cast<Name&&>(other); }
  // A name that had to allocate goes with the move; the source keeps any other.
  Name& operator=(Name&& other) noexcept {
    delete[] long_;
    for (std::size_t i = 0; i < sizeof short_; ++i) short_[i] = other.short_[i];
    constant_ = other.constant_;
    long_ = other.long_;
    size_ = other.size_;
    if (long_ != nullptr) other.size_ = 0;
    other.long_ = nullptr;
    return *this;
  }
  constexpr ~Name() { delete[] long_; }

  const char* data() const {
    if (constant_ != nullptr) return constant_;
    return long_ != nullptr ? long_ : short_;
  }
  std::size_t size() const { return size_; }

 private:
  char short_[40] = {};
  const char* constant_ = nullptr;
  char* long_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace tenure::detail
