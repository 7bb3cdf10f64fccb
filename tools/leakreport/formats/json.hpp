// Reports as JSON, and back again as baselines. docs/report.schema.json describes the text.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "report.hpp"

namespace tenure::report {

using Json = nlohmann::ordered_json;

// In ASCII, so that no control character reaches a terminal. Bytes that are not UTF-8 are replaced.
inline std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', true, Json::error_handler_t::replace);
}

// A finding without its stack, and a report without its findings.
Json outline(const Finding& finding);
Json outline(const Report& report);

}  // namespace tenure::report
