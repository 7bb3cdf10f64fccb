#pragma once

#include <filesystem>
#include <stdexcept>
#include <string_view>

#include "capture/capture.hpp"

namespace tenure::capture {

// Says what is wrong with a file, without naming it.
struct ReadError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Both throw ReadError. Any bytes are safe, and take time and memory in proportion to their number.
Capture read(const std::filesystem::path& path);
Capture parse(std::string_view bytes);

}  // namespace tenure::capture
