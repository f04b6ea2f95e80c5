// The lexical level of the litmus format.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/program.hpp"

namespace farside::model {

struct Word {
  enum class Kind : std::uint8_t { name, number, sign };

  Kind kind;
  std::string text;
  int line;
  int column;
};

/// The words of one statement. There is at least one.
using Statement = std::vector<Word>;

/// Splits a text at line ends and semicolons, and drops comments. `program` only serves to reject a stray character.
std::vector<Statement> split_statements(std::string_view text, const Program& program);

}  // namespace farside::model
