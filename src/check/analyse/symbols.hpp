// From addresses to source lines.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "check/analyse/finding.hpp"

struct Dwfl;

namespace farside::check {

struct SourceLine {
  std::string file;  ///< the module's, with line 0, if it has no debugging information
  int line = 0;
  std::string function;  ///< empty if unknown
  std::uint64_t address = 0;

  /// Such as "halo.c:12 in exchange".
  [[nodiscard]] std::string text() const;
};

class Symbols {
 public:
  SourceLine locate(const Site& site);

 private:
  std::map<std::string, std::shared_ptr<Dwfl>> modules_;
};

}  // namespace farside::check
