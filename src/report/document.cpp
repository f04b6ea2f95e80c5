#include "report/document.hpp"

#include <filesystem>
#include <fstream>

#include "base/error.hpp"

namespace farside::report {
namespace {

constexpr int deepest = 16;

/// The JSON library's messages start with a tag that tells a user nothing.
std::string_view cause_of(const std::exception& error) {
  const std::string_view text = error.what();
  return text.starts_with("[json.") ? text.substr(text.find("] ") + 2) : text;
}

const Json& member(const Json& parent, const char* key, bool (Json::*is_right)() const noexcept, const char* kind) {
  const Json& value = parent.at(key);
  if (!(value.*is_right)()) fail(Fault::argument, R"("{}" is not {})", key, kind);
  return value;
}

Json parse(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) fail_with_errno(Fault::argument, "cannot read " + path);
  if (std::filesystem::is_directory(path)) fail(Fault::argument, "cannot read {}: it is a directory", path);
  try {
    return Json::parse(file, [&](int depth, Json::parse_event_t, const Json&) {
      if (depth > deepest) fail(Fault::argument, "{} is damaged: it is nested more than {} deep", path, deepest);
      return true;
    });
  } catch (const Json::exception& error) {
    fail(Fault::argument, "{} is damaged, or is not JSON in UTF-8: {}", path, cause_of(error));
  }
}

}  // namespace

void read_document(const std::string& path, std::string_view format, int version,
                   const std::function<void(const Json&)>& read) {
  const Json document = parse(path);
  if (!document.contains("format") || document["format"] != format) {
    fail(Fault::argument, R"({} is the wrong kind of file: it lacks "format": "{}")", path, format);
  }
  const Json found = document.value("version", Json());
  if (!found.is_number() || found < 1)
    fail(Fault::argument, R"({} is damaged: "version" is not a number from 1 up)", path);
  if (found > version) {
    fail(Fault::argument, "{} has version {} of its format, and this Farside reads up to version {}: use a newer one",
         path, found.dump(), version);
  }
  try {
    read(document);
  } catch (const std::exception& error) {
    fail(Fault::argument, "{} is damaged: {}", path, cause_of(error));
  }
}

void read_list(const Json& parent, const char* key, const std::function<void(const Json&)>& read) {
  const Json& list = member(parent, key, &Json::is_array, "a list");
  for (std::size_t i = 0; i < list.size(); ++i) {
    try {
      read(list[i]);
    } catch (const std::exception& error) {
      fail(Fault::argument, "{}[{}]: {}", key, i, cause_of(error));
    }
  }
}

std::string text_at(const Json& parent, const char* key) { return member(parent, key, &Json::is_string, "a text"); }
double number_at(const Json& parent, const char* key) { return member(parent, key, &Json::is_number, "a number"); }
bool flag_at(const Json& parent, const char* key) { return member(parent, key, &Json::is_boolean, "true or false"); }

std::int64_t whole_number(const Json& number) {
  // Some programs that rewrite JSON turn 8 into 8.0.
  constexpr double largest = 0x1p62;
  if (!number.is_number() || std::abs(number.get<double>()) > largest || number != number.get<std::int64_t>()) {
    fail(Fault::argument, "{} is not a whole number below 2^62", dump(number, -1));
  }
  return number.get<std::int64_t>();
}

std::string dump(const Json& json, int indent) { return json.dump(indent, ' ', false, Json::error_handler_t::replace); }

}  // namespace farside::report
