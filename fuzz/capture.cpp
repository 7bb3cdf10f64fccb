// The capture reader, and the report on whatever it accepts.
#include <zlib.h>

#include <algorithm>
#include <sstream>

#include "capture/reader.hpp"
#include "examine.hpp"
#include "formats/formats.hpp"
#include "merge.hpp"
#include "tenure/fuzz.hpp"

namespace {

using namespace tenure;
using fuzz::require;

std::optional<capture::Capture> read(std::string_view bytes) try {
  return capture::parse(bytes);
} catch (const capture::ReadError& error) {
  require(*error.what() != '\0', "a refusal gives its cause");
  return std::nullopt;
}

// Puts a true header on a file, as nearly no mutation would get past its length and checksum. It
// keeps a version that exists.
std::string sealed(std::string_view file) {
  const std::string_view body = file.substr(std::min(file.size(), capture::kHeaderBytes));
  std::string bytes(capture::kMagic);
  const auto append = [&](std::uint64_t number, unsigned size) {
    for (unsigned i = 0; i < size; ++i) bytes += static_cast<char>(number >> 8 * i);
  };
  const auto version =
      static_cast<unsigned char>(file.size() > bytes.size() ? file[bytes.size()] : 0);
  append(version >= 1 && version <= capture::kVersion ? version : capture::kVersion, 4);
  append(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()), 4);
  append(body.size(), 8);
  return bytes.append(body);
}

void report_on(const capture::Capture& capture, const report::Question& question) {
  report::Resolver resolver({});
  report::Merger merger;
  merger.add(report::examine(capture, question, resolver));
  const report::Report report = std::move(merger).finish();
  for (const report::Finding& finding : report.findings) {
    require(finding.count != 0 && finding.count <= capture.objects.size(),
            "a finding is of objects in the capture");
    require(!finding.leak || !finding.evidence.empty(), "a leak has evidence");
    std::uint64_t references = 0;
    for (const report::Holder& holder : finding.holders) references += holder.count;
    require(references <= capture.holders.size(), "its holders are in the capture");
    require(finding.loop.empty() || std::ranges::count(finding.evidence, "cycle") == 1,
            "only a cycle has a loop");
  }
  require(std::ranges::is_partitioned(report.findings, &report::Finding::leak), "leaks come first");

  std::ostringstream text;
  report::write_text(text, report, {80, false, true});
  require(std::ranges::none_of(text.str(), [](char c) { return c >= 0 && c < ' ' && c != '\n'; }),
          "no control character in a capture reaches the terminal");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view file(reinterpret_cast<const char*>(data), size);
  const std::string repaired = sealed(file);
  if (file != repaired) require(!read(file), "a file with a wrong header is refused");
  std::optional<capture::Capture> capture = read(repaired);
  if (!capture) return 0;
  for (capture::Module& module : capture->modules) module.path.clear();  // open no files

  report::Question question;
  question.wants_timeline = true;
  report_on(*capture, question);
  if (capture->marks.empty()) return 0;
  question.from = capture->marks.back().name;
  report_on(*capture, question);
  return 0;
}
