// Folded stacks, for flame graphs: "pool;outermost;...;site bytes" for each finding.
#include <absl/strings/str_replace.h>

#include <map>

#include "formats/formats.hpp"
#include "symbols/printable.hpp"
#include "words.hpp"

namespace tenure::report {

void write_folded(std::ostream& out, const Report& report) {
  // A name that ends in a space and a number would be read as a second weight.
  const auto name = [](const std::string& text) {
    return absl::StrReplaceAll(printable(text), {{";", ","}, {" ", "_"}});
  };
  std::map<std::string, std::uint64_t> stacks;
  for (const Finding& finding : report.findings) {
    std::string line = name(finding.pool);
    for (auto at = finding.stack.rbegin(); at != finding.stack.rend(); ++at) {
      line += ';' + name((*at)->name.empty() ? (*at)->place() : (*at)->name);
    }
    line += ';' + name(finding.site.function.empty() ? place(finding.site) : finding.site.function);
    stacks[line] += std::max(finding.bytes, finding.count);
  }
  for (const auto& [line, bytes] : stacks) out << line << ' ' << bytes << '\n';
}

}  // namespace tenure::report
