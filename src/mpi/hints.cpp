#include "mpi/hints.hpp"

#include <string_view>

namespace farside::mpi {
namespace {

bool is_boolean(std::string_view text) { return text == "true" || text == "false"; }
bool is_number(std::string_view text) { return text.find_first_not_of("0123456789") == std::string_view::npos; }
bool is_operation_rule(std::string_view text) { return text == "same_op" || text == "same_op_no_op"; }

bool is_ordering(std::string_view text) {
  if (text == "none") return true;
  for (;;) {
    const std::size_t comma = text.find(',');
    const std::string_view item = text.substr(0, comma);
    if (item != "rar" && item != "raw" && item != "war" && item != "waw") return false;
    if (comma == std::string_view::npos) return true;
    text.remove_prefix(comma + 1);
  }
}

struct Hint {
  const char* key;
  const char* otherwise;
  bool (*well_formed)(std::string_view);
};

constexpr std::array hints{
    Hint{"alloc_shared_noncontig", "false", is_boolean},
    Hint{"no_locks", "false", is_boolean},
    Hint{"same_size", "false", is_boolean},
    Hint{"same_disp_unit", "false", is_boolean},
    Hint{"accumulate_ordering", "rar,raw,war,waw", is_ordering},
    Hint{"accumulate_ops", "same_op_no_op", is_operation_rule},
    Hint{"mpi_accumulate_granularity", "0", is_number},
};
constexpr std::size_t noncontiguous_hint = 0;

}  // namespace

std::optional<std::string> info_value(MPI_Info info, const char* key) {
  if (info == MPI_INFO_NULL) return std::nullopt;
  std::array<char, MPI_MAX_INFO_VAL + 1> text{};
  int found = 0;
  expect_success(HOST(Info_get)(info, key, MPI_MAX_INFO_VAL - 1, text.data(), &found), "read an info object");
  return found != 0 ? std::optional<std::string>(text.data()) : std::nullopt;
}

void WindowHints::update(MPI_Info info) {
  for (std::size_t hint = 0; hint < hints.size(); ++hint) {
    std::optional<std::string> text = info_value(info, hints[hint].key);
    if (!text || text->empty() || !hints[hint].well_formed(*text)) continue;
    given_.resize(hints.size());
    given_[hint] = std::move(*text);
  }
}

const char* WindowHints::value(std::size_t hint) const {
  return given_.empty() || given_[hint].empty() ? hints[hint].otherwise : given_[hint].c_str();
}

bool WindowHints::allows_gaps_between_ranks() const { return std::string_view(value(noncontiguous_hint)) == "true"; }

MPI_Info WindowHints::to_info() const {
  MPI_Info info{};
  expect_success(HOST(Info_create)(&info), "make an info object");
  for (std::size_t hint = 0; hint < hints.size(); ++hint) HOST(Info_set)(info, hints[hint].key, value(hint));
  return info;
}

}  // namespace farside::mpi
