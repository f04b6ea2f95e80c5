#include "cli/command_line.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <span>
#include <type_traits>
#include <utility>

#include "base/error.hpp"
#include "cli/launcher_options.hpp"

namespace farside::cli {
namespace {

/// Moves up to `count` words from the front of `rest` to the end of `words`.
void take(std::span<const std::string>& rest, std::size_t count, Words& words) {
  const auto taken = rest.first(std::min(count, rest.size()));
  words.insert(words.end(), taken.begin(), taken.end());
  rest = rest.subspan(taken.size());
}

}  // namespace

struct CommandLine::Parser : CLI::App {
  using CLI::App::App;
};

CommandLine::CommandLine(const std::string& command, const std::string& summary, Words words)
    : parser_(std::make_unique<Parser>(summary, "farside " + command)), words_(std::move(words)) {}

CommandLine::~CommandLine() = default;

void CommandLine::add(const Option& option) {
  const auto declare = [&]<class T>(T* target) {
    if constexpr (std::is_same_v<T, bool>) {
      return parser_->add_flag(option.names, *target, option.help);
    } else {
      CLI::Option* added = parser_->add_option(option.names, *target, option.help)->type_name(option.value_name);
      return std::is_same_v<T, Words> ? added->delimiter(',') : added;
    }
  };
  CLI::Option* added = std::visit(declare, option.target)->required(option.required);
  if (!option.choices.empty()) added->check(CLI::IsMember(option.choices));
}

void CommandLine::respell(const std::string& spelling, const std::string& declared) { spellings_[spelling] = declared; }

void CommandLine::explain(const std::string& text) { parser_->footer(text); }

void CommandLine::parse() { parse(words_); }

void CommandLine::parse(Words words) {
  for (const auto& [spelling, declared] : spellings_) std::ranges::replace(words, spelling, declared);
  std::reverse(words.begin(), words.end());  // CLI11 takes them from the back.
  try {
    parser_->parse(words);
  } catch (const CLI::CallForHelp&) {
    std::fputs(parser_->help().c_str(), stdout);
    throw HelpShown{};
  } catch (const CLI::ParseError& error) {
    fail(Fault::argument, "{}; see `{} --help`", error.what(), parser_->get_name());
  }
}

std::size_t CommandLine::declared_length(const std::string& word) const {
  if (!word.starts_with('-')) return 0;
  if (spellings_.contains(word)) return declared_length(spellings_.at(word));
  const std::size_t equals = word.find('=');
  const CLI::Option* option = parser_->get_option_no_throw(word.substr(0, equals));
  if (option == nullptr) return 0;
  return equals != std::string::npos || option->get_items_expected_max() == 0 ? 1 : 2;
}

Words CommandLine::parse_up_to_program(Words* launcher_options) {
  Words declared;
  std::span<const std::string> rest = words_;
  bool up_to_separator = false;
  while (!rest.empty() && rest.front() != "--" && (up_to_separator || rest.front().starts_with('-'))) {
    const std::string& word = rest.front();
    if (const std::size_t length = declared_length(word)) {
      take(rest, length, declared);
    } else if (launcher_options == nullptr) {
      fail(Fault::argument, "unknown option '{}'; see `{} --help`", word, parser_->get_name());
    } else if (const std::size_t length = launcher_option_length(rest)) {
      take(rest, length, *launcher_options);
    } else if (std::ranges::find(rest, "--") != rest.end()) {
      up_to_separator = true;
      take(rest, 1, *launcher_options);
    } else {
      fail(Fault::argument, "unknown option '{}'; if it is the launcher's, put -- before the program", word);
    }
  }
  parse(declared);
  if (!rest.empty() && rest.front() == "--") rest = rest.subspan(1);
  if (rest.empty()) fail(Fault::argument, "no program given; see `{} --help`", parser_->get_name());
  return {rest.begin(), rest.end()};
}

Words CommandLine::parse_declared() {
  Words declared;
  Words others;
  std::span<const std::string> rest = words_;
  while (!rest.empty() && rest.front() != "--") {
    const std::size_t length = declared_length(rest.front());
    take(rest, std::max<std::size_t>(length, 1), length > 0 ? declared : others);
  }
  take(rest, rest.size(), others);
  parse(declared);
  return others;
}

}  // namespace farside::cli
