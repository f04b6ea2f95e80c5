// Gives the statements of a litmus file their meaning.
#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <memory>
#include <utility>

#include "base/error.hpp"
#include "model/epochs.hpp"
#include "model/program.hpp"
#include "model/words.hpp"

namespace farside::model {
namespace {

/// A call's signature has a letter for each part: `r` a result, `x` a variable, `v` a value, `c` a constant,
/// `p` a rank, `*` any number of ranks.
struct Syntax {
  std::string_view name;
  Verb verb;
  std::string_view signature;
  std::optional<Api> only{};
};

constexpr auto syntaxes = std::to_array<Syntax>({
    {"load", Verb::load, "rx"},
    {"store", Verb::store, "xv"},
    {"put", Verb::put, "xv"},
    {"get", Verb::get, "rx"},
    {"replace", Verb::replace, "xv"},
    {"add", Verb::add, "xv"},
    {"fetch", Verb::fetch, "rx"},
    {"swap", Verb::swap, "rxv"},
    {"fetch_add", Verb::fetch_add, "rxv"},
    {"cas", Verb::cas, "rxcv"},
    {"await", Verb::await, "xc"},
    {"await_cas", Verb::await_cas, "xcc"},
    {"rget", Verb::rget, "rx", Api::mpi},
    {"waitall", Verb::waitall, "", Api::mpi},
    {"lock", Verb::lock, "p", Api::mpi},
    {"lock_shared", Verb::lock_shared, "p", Api::mpi},
    {"unlock", Verb::unlock, "p", Api::mpi},
    {"lock_all", Verb::lock_all, "", Api::mpi},
    {"unlock_all", Verb::unlock_all, "", Api::mpi},
    {"flush", Verb::flush, "*", Api::mpi},
    {"flush_local", Verb::flush_local, "*", Api::mpi},
    {"sync", Verb::sync, "", Api::mpi},
    {"fence", Verb::fence, "", Api::mpi},
    {"post", Verb::post, "p*", Api::mpi},
    {"start", Verb::start, "p*", Api::mpi},
    {"complete", Verb::complete, "", Api::mpi},
    {"wait", Verb::wait, "", Api::mpi},
    {"send", Verb::send, "p", Api::mpi},
    {"recv", Verb::recv, "p", Api::mpi},
    {"barrier", Verb::barrier, "", Api::mpi},
    {"get_nbi", Verb::get_nbi, "rx", Api::openshmem},
    {"put_signal", Verb::put_signal, "xvxc", Api::openshmem},
    {"wait_until", Verb::wait_until, "xc", Api::openshmem},
    {"quiet", Verb::quiet, "", Api::openshmem},
    {"fence", Verb::shmem_fence, "", Api::openshmem},
    {"barrier_all", Verb::barrier_all, "", Api::openshmem},
    {"sync_all", Verb::sync_all, "", Api::openshmem},
    {"set_lock", Verb::set_lock, "", Api::openshmem},
    {"clear_lock", Verb::clear_lock, "", Api::openshmem},
});

class Parser {
 public:
  Parser(std::string_view text, const std::string& file) {
    program_.file = file;
    statements_ = split_statements(text, program_);
  }

  Program parse() && {
    if (statements_.empty()) program_.reject(1, 1, "the file is empty; it must start with 'litmus 1'");
    for (const Statement& statement : statements_) {
      words_ = &statement;
      next_ = 0;
      if (&statement == statements_.data()) {
        version();
      } else {
        declaration_or_step();
      }
      if (more()) reject(peek(), "unexpected '{}' after the end of the statement");
    }
    if (program_.ranks == 0) reject(words_->back(), "the program has no ranks; begin one with 'rank 0:'");
    for (const auto& [word, rank] : mentioned_ranks_) {
      if (rank >= program_.ranks) reject(*word, "the program has no rank {}");
    }
    check_epochs(program_);
    return std::move(program_);
  }

 private:
  [[noreturn]] void reject(const Word& word, const char* pattern) const {
    program_.reject(word.line, word.column, compose(pattern, {word.text}));
  }

  [[nodiscard]] bool more() const { return next_ < words_->size(); }
  [[nodiscard]] const Word& peek() const { return (*words_)[next_]; }

  bool accept(std::string_view text) {
    const bool found = more() && peek().text == text;
    next_ += found ? 1 : 0;
    return found;
  }

  [[noreturn]] void expected(std::string_view what) const {
    if (more()) program_.reject(peek().line, peek().column, compose("expected {}, not '{}'", {what, peek().text}));
    const Word& last = words_->back();
    program_.reject(last.line, last.column + static_cast<int>(last.text.size()), compose("expected {}", {what}));
  }

  const Word& take(Word::Kind kind, std::string_view what) {
    if (!more() || peek().kind != kind) expected(what);
    return (*words_)[next_++];
  }

  /// Whether the next word is the second of the two.
  bool choice(std::string_view first, std::string_view second) {
    if (accept(first)) return false;
    if (accept(second)) return true;
    expected(compose("'{}' or '{}'", {first, second}));
  }

  Value number(std::string_view what = "a number") {
    const bool negative = !accept("+") && accept("-");
    const Word& word = take(Word::Kind::number, what);
    const std::string digits = (negative ? "-" : "") + word.text;
    Value value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (error != std::errc{} || *end != '\0') reject(word, "'{}' is not a decimal integer of 64 bits");
    return value;
  }

  int rank() {
    const Value value = number("a rank");
    const Word& word = (*words_)[next_ - 1];
    if (value < 0 || value >= max_ranks) {
      program_.reject(word.line, word.column, compose("ranks go from 0 to {}", {max_ranks - 1}));
    }
    mentioned_ranks_.emplace_back(&word, value);
    return static_cast<int>(value);
  }

  [[nodiscard]] int find_cell(const Word& name) const {
    const auto& cells = program_.cells;
    const auto found = std::find_if(cells.begin(), cells.end(), [&](const Cell& c) { return c.name == name.text; });
    return found == cells.end() ? -1 : static_cast<int>(found - cells.begin());
  }

  int add_cell(const Word& name, int owner, bool in_window) {
    if (program_.cells.size() == max_cells) {
      program_.reject(name.line, name.column, compose("too many names: the limit is {}", {max_cells}));
    }
    program_.cells.push_back({name.text, owner, in_window});
    return static_cast<int>(program_.cells.size()) - 1;
  }

  /// A register belongs to the rank that first gives it a value.
  int own_register(const Word& name, bool assigned) {
    const int cell = find_cell(name);
    if (cell < 0 && assigned) return add_cell(name, program_.ranks - 1, false);
    if (cell < 0) reject(name, "'{}' is not declared with 'var', and is no register that has been given a value");
    if (program_.cells[cell].in_window) reject(name, "'{}' is a variable; load or get it into a register");
    if (program_.cells[cell].owner != program_.ranks - 1) reject(name, "register '{}' belongs to another rank");
    return cell;
  }

  int variable(Verb verb) {
    const Word& name = take(Word::Kind::name, "a variable");
    const int cell = find_cell(name);
    const bool direct = verb == Verb::load || verb == Verb::store;
    if (cell < 0 || !program_.cells[cell].in_window) {
      if (!direct) reject(name, "'{0}' is not a variable; declare it as 'var {0} on RANK'");
      return own_register(name, false);
    }
    if ((direct || verb == Verb::wait_until) && program_.cells[cell].owner != program_.ranks - 1) {
      reject(name, "'{}' lives on another rank, which only one-sided calls can reach");
    }
    return cell;
  }

  Operand operand() {
    if (!more() || peek().kind != Word::Kind::name) return {-1, number("a number or a register")};
    const int cell = own_register(take(Word::Kind::name, ""), false);
    return {cell, more() && peek().kind == Word::Kind::sign ? number() : 0};
  }

  void version() {
    if (!accept("litmus")) expected("'litmus 1', the format's name and version");
    if (number("the format's version") != format_version) {
      reject(words_->back(), "this is version {} of the format, and this Farside reads only version 1");
    }
  }

  void declaration_or_step() {
    const Word& first = peek();
    if (words_->size() > 1 && (*words_)[1].text == "=") return step();
    if (accept("rank")) return begin_rank();
    if (accept("expect")) return expectation();
    if (accept("allow")) return claim(Claim::Kind::allow);
    if (accept("forbid")) return claim(Claim::Kind::forbid);
    if (accept("always")) return claim(Claim::Kind::always);
    if (accept("var")) {
      declare_variable();
    } else if (accept("api")) {
      program_.api = choice("mpi", "openshmem") ? Api::openshmem : Api::mpi;
    } else if (accept("model")) {
      program_.separate = choice("unified", "separate");
    } else if (accept("ordering")) {
      ordering();
    } else {
      return step();
    }
    if (program_.ranks > 0) reject(first, "'{}' must come before the first rank");
    if (program_.api == Api::openshmem && (program_.separate || !program_.ordering.total())) {
      reject(first, "'model' and 'ordering' are MPI's, and do not go with 'api openshmem'");
    }
  }

  void declare_variable() {
    const Word& name = take(Word::Kind::name, "a name");
    if (find_cell(name) >= 0) reject(name, "'{}' is declared twice");
    if (!accept("on")) expected("'on' and the rank that holds the variable");
    const int cell = add_cell(name, rank(), true);
    if (accept("=")) program_.cells[cell].initial = number();
  }

  void ordering() {
    AccumulateOrdering& kept = program_.ordering = {false, false, false, false};
    if (accept("none")) return;
    do {
      bool* flag = accept("rar")   ? &kept.rar
                   : accept("raw") ? &kept.raw
                   : accept("war") ? &kept.war
                   : accept("waw") ? &kept.waw
                                   : nullptr;
      if (flag == nullptr) expected("'none', or some of 'rar', 'raw', 'war' and 'waw'");
      *flag = true;
    } while (more());
  }

  void begin_rank() {
    if (rank() != program_.ranks) {
      --next_;
      expected(compose("rank {}, as ranks are listed in order", {program_.ranks}));
    }
    ++program_.ranks;
    if (!accept(":")) expected("':'");
    if (more()) step();
  }

  void expectation() {
    const bool no_race = accept("no");
    if (!accept("race")) expected("'race' or 'no race'");
    program_.claims.push_back({no_race ? Claim::Kind::no_race : Claim::Kind::race, {}, words_->front().line, spell(0)});
  }

  void claim(Claim::Kind kind) {
    Claim claim{kind, {}, words_->front().line, words_->front().text};
    do {
      const Word& name = take(Word::Kind::name, "a register or a variable");
      const int cell = find_cell(name);
      if (cell < 0) reject(name, "'{}' is no register or variable of the program above");
      if (!accept("=")) expected("'='");
      claim.values.emplace_back(cell, number());
      claim.text += compose(" {}={}", {name.text, claim.values.back().second});
    } while (more());
    program_.claims.push_back(std::move(claim));
  }

  const Syntax& syntax_of(const Word& name) const {
    bool known = false;
    for (const Syntax& syntax : syntaxes) {
      if (syntax.name != name.text) continue;
      if (syntax.only.value_or(program_.api) == program_.api) return syntax;
      known = true;
    }
    if (!known) reject(name, "unknown statement '{}'");
    reject(name, program_.api == Api::mpi ? "'{}' needs 'api openshmem'" : "'{}' is MPI's, not OpenSHMEM's");
  }

  void step() {
    const Word& first = peek();
    Step step;
    step.text = spell(next_);
    const Word* result = nullptr;
    const Word* name = &take(Word::Kind::name, "a statement");
    if (accept("=")) result = std::exchange(name, &take(Word::Kind::name, "a call, such as 'load' or 'get'"));
    const Syntax& syntax = syntax_of(*name);
    if (program_.ranks == 0) reject(first, "a call must follow a line such as 'rank 0:'");
    if (program_.steps.size() == max_steps) {
      program_.reject(first.line, first.column, compose("too large to enumerate: more than {} calls", {max_steps}));
    }
    if (syntax.signature.starts_with('r') != (result != nullptr)) {
      reject(*name, result != nullptr ? "'{}' gives no value" : "'{0}' needs a register, as in 'a = {0} x'");
    }
    step.verb = syntax.verb;
    step.rank = program_.ranks - 1;
    step.line = first.line;
    step.column = first.column;
    for (const char part : syntax.signature) {
      if (part == 'x') (step.variable < 0 ? step.variable : step.signal) = variable(step.verb);
      if (part == 'v') step.operands.push_back(operand());
      if (part == 'c') step.operands.push_back({-1, number()});
      if (part == 'p') step.peers.push_back(rank());
      while (part == '*' && more()) {
        const int peer = rank();
        if (!step.peers.empty() && step.covers(peer)) reject((*words_)[next_ - 1], "rank {} is listed twice");
        step.peers.push_back(peer);
      }
    }
    if (step.signal >= 0 && program_.cells[step.signal].owner != program_.cells[step.variable].owner) {
      reject(*name, "'{}' needs its data and its signal on one rank");
    }
    if (result != nullptr) step.result = own_register(*result, true);
    program_.steps.push_back(std::move(step));
  }

  /// The statement from that word on, with one space between words.
  [[nodiscard]] std::string spell(std::size_t from) const {
    std::string text;
    for (std::size_t i = from; i < words_->size(); ++i) {
      const auto is_sign = [&](std::size_t at) { return (*words_)[at].text == "-" || (*words_)[at].text == "+"; };
      const bool clings = i == from || is_sign(i - 1) || (*words_)[i].text == "+";
      text += (clings ? "" : " ") + (*words_)[i].text;
    }
    return text;
  }

  Program program_;
  std::vector<Statement> statements_;
  std::vector<std::pair<const Word*, Value>> mentioned_ranks_;
  const Statement* words_ = nullptr;
  std::size_t next_ = 0;
};

}  // namespace

Program parse_program(std::string_view text, const std::string& file) { return Parser(text, file).parse(); }

Program read_program(const std::string& file) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(std::fopen(file.c_str(), "rb"), std::fclose);
  if (!stream) fail_with_errno(Fault::argument, "cannot open " + file);
  std::string text(max_text_bytes + 1, '\0');
  text.resize(std::fread(text.data(), 1, text.size(), stream.get()));
  if (std::ferror(stream.get()) != 0) fail_with_errno(Fault::argument, "cannot read " + file);
  if (text.size() > max_text_bytes)
    fail(Fault::argument, "{}: a litmus file has at most {} bytes", file, max_text_bytes);
  return parse_program(text, file);
}

}  // namespace farside::model
