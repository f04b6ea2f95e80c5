#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "cli/words.hpp"

namespace farside::cli {

/// Thrown by parsing once --help has been answered.
struct HelpShown {};

struct Option {
  /// "-n,--ranks" for an option; a name without a dash is a positional argument.
  std::string names;
  /// Receives the value, and holds the default. A bool makes a flag; a list takes values separated by commas.
  std::variant<bool*, int*, std::int64_t*, double*, std::string*, Words*> target;
  /// What the help calls the value, such as "FILE".
  std::string value_name;
  std::string help;
  Words choices = {};
  bool required = false;
};

/// The arguments of one subcommand. CLI11 stays behind this class, since it takes ten seconds a file to compile.
class CommandLine {
 public:
  CommandLine(const std::string& command, const std::string& summary, Words words);
  ~CommandLine();

  void add(const Option& option);
  /// Accepts a spelling that CLI11 cannot declare, such as -np, for a declared option.
  void respell(const std::string& spelling, const std::string& declared);
  /// Text for the end of the help.
  void explain(const std::string& text);

  /// Parses all the words. Like the other forms, it throws an Error for a bad one.
  void parse();

  /// Parses up to PROGRAM, and returns that and the words after it. With `launcher_options`, options of mpiexec may
  /// stand among the declared ones and are moved there; before a "--", so may any word at all.
  Words parse_up_to_program(Words* launcher_options = nullptr);

  /// Parses the declared options wherever they stand before a "--", and returns the other words, that one included.
  Words parse_declared();

 private:
  struct Parser;

  /// How many words the declared option at `word` takes up, or 0 if it is not one.
  [[nodiscard]] std::size_t declared_length(const std::string& word) const;
  void parse(Words words);

  std::unique_ptr<Parser> parser_;
  std::map<std::string, std::string> spellings_;
  Words words_;
};

}  // namespace farside::cli
