#include "model/words.hpp"

#include <tao/pegtl.hpp>
#include <utility>

#include "base/error.hpp"

namespace farside::model {
namespace {

namespace peg = tao::pegtl;

struct Name : peg::identifier {};
// Letters and points that cling to digits stay with them, so that "1.5" or "0x10" is refused as a whole.
struct Number : peg::seq<peg::digit, peg::star<peg::sor<peg::identifier_other, peg::one<'.'>>>> {};
struct Sign : peg::one<'=', '+', '-', ':'> {};
struct Separator : peg::one<';'> {};
struct LineEnd : peg::sor<peg::string<'\r', '\n'>, peg::one<'\n', '\r'>> {};
struct Blank : peg::sor<peg::one<' ', '\t', ','>, peg::utf8::one<0xA0>> {};
struct Comment : peg::seq<peg::one<'#'>, peg::star<peg::not_one<'\n', '\r'>>> {};
struct Stray : peg::sor<peg::utf8::any, peg::any> {};
struct File : peg::seq<peg::opt<peg::utf8::bom>,
                       peg::star<peg::sor<Blank, Comment, LineEnd, Separator, Name, Number, Sign, Stray>>> {};

struct Reader {
  const Program& program;
  const char* line_start;
  int line = 1;
  bool inside_statement = false;
  std::vector<Statement> statements{};

  [[nodiscard]] int column(const char* at) const { return static_cast<int>(at - line_start) + 1; }
};

template <Word::Kind kind>
struct AddWord {
  static void apply(const auto& in, Reader& reader) {
    if (!std::exchange(reader.inside_statement, true)) reader.statements.emplace_back();
    reader.statements.back().push_back({kind, in.string(), reader.line, reader.column(in.begin())});
  }
};

template <class Rule>
struct Action : peg::nothing<Rule> {};
template <>
struct Action<Name> : AddWord<Word::Kind::name> {};
template <>
struct Action<Number> : AddWord<Word::Kind::number> {};
template <>
struct Action<Sign> : AddWord<Word::Kind::sign> {};

template <>
struct Action<Separator> {
  static void apply0(Reader& reader) { reader.inside_statement = false; }
};

template <>
struct Action<LineEnd> {
  static void apply(const auto& in, Reader& reader) {
    reader.inside_statement = false;
    reader.line_start = in.end();
    ++reader.line;
  }
};

template <>
struct Action<Stray> {
  static void apply(const auto& in, Reader& reader) {
    const auto first = static_cast<unsigned char>(*in.begin());
    const bool printable = in.size() > 1 || (first >= ' ' && first <= '~');
    reader.program.reject(reader.line, reader.column(in.begin()),
                          printable ? compose("unexpected character '{}'", {in.string_view()})
                                    : compose("unexpected byte {:#04x}: the file must be UTF-8 text", {first}));
  }
};

}  // namespace

std::vector<Statement> split_statements(std::string_view text, const Program& program) {
  Reader reader{program, text.data()};
  peg::parse<File, Action>(peg::memory_input<peg::tracking_mode::lazy>(text.data(), text.size(), ""), reader);
  return std::move(reader.statements);
}

}  // namespace farside::model
