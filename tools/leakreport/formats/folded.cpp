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
    const Site& site = finding.site;
    std::string calls = name(site.function.empty() ? place(site) : site.function);
    for (const Location* caller : finding.stack) {
      calls.insert(0, name(caller->name.empty() ? caller->place() : caller->name) + ';');
    }
    stacks[name(finding.pool) + ';' + calls] += std::max(finding.bytes, finding.count);
  }
  for (const auto& [line, bytes] : stacks) out << line << ' ' << bytes << '\n';
}

}  // namespace tenure::report
