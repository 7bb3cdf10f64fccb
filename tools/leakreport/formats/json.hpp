// What the formats that are JSON share. docs/report.schema.json describes the report.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace tenure::report {

using Json = nlohmann::ordered_json;

constexpr int kSchema = 1;

// In ASCII, so that no control character reaches a terminal. Bytes that are not UTF-8 are replaced.
inline std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', true, Json::error_handler_t::replace);
}

}  // namespace tenure::report
