// Standard C++ knows of no terminal, and runs other programs only through a shell.
#include <algorithm>

#include "platform/os.hpp"

namespace tenure::os {

std::vector<std::string> start_command(int argc, char** argv) {
  return {argv + std::min(argc, 1), argv + argc};
}

std::optional<std::size_t> terminal_columns(Stream /*stream*/) { return std::nullopt; }

Subprocess::Subprocess(const std::vector<std::string>& /*command*/) {}
Subprocess::~Subprocess() = default;
void Subprocess::write(std::string_view /*text*/) const {}
std::string Subprocess::read() const { return ""; }

}  // namespace tenure::os
