// For the platforms that have no elfutils.
#include "symbols/binary.hpp"

namespace tenure::symbols {

Opened open_elf(const std::string& /*file*/) {
  return {nullptr, "is a Linux binary, whose symbols only leakreport on Linux reads"};
}

}  // namespace tenure::symbols
