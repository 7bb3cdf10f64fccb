// A program or a library on disk, in any format.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "symbols/location.hpp"

namespace tenure::symbols {

class Binary {
 public:
  Binary() = default;
  Binary(const Binary&) = delete;
  Binary& operator=(const Binary&) = delete;
  virtual ~Binary() = default;

  // In hexadecimal; empty if it has none.
  virtual std::string build_id() const = 0;
  // Comes before frames_at(), which without lines gives only functions.
  virtual bool load_lines() = 0;
  // The functions inlined at an offset, innermost first. There is at least one, if only a blank.
  virtual std::vector<Location> frames_at(std::uint64_t offset) = 0;
};

struct Opened {
  std::unique_ptr<Binary> binary;
  std::string problem;  // as it follows the file's name; never empty if there is no binary
};

constexpr const char* kUnreadable = "is missing or unreadable";

Opened open_elf(const std::string& file);
Opened open_pe(const std::string& file);

}  // namespace tenure::symbols
