// The JSON files that users keep. Each names its format and that format's version.
#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <string>

namespace farside::report {

using Json = nlohmann::ordered_json;

/// Hands the file's content to `read`. Whatever is wrong, with the file or in `read`, becomes an Error that names
/// the file.
void read_document(const std::string& path, std::string_view format, int version,
                   const std::function<void(const Json&)>& read);

/// Calls `read` for each element of the list `key`, and adds the element's place to any error.
void read_list(const Json& parent, const char* key, const std::function<void(const Json&)>& read);

/// The member `key`, which must be there and of that kind.
std::string text_at(const Json& parent, const char* key);
double number_at(const Json& parent, const char* key);
bool flag_at(const Json& parent, const char* key);

/// A JSON number without a fraction.
std::int64_t whole_number(const Json& number);

/// Bytes that are not UTF-8, as a host name may have, are replaced.
std::string dump(const Json& json, int indent);

}  // namespace farside::report
