#pragma once

#include <optional>
#include <string>

#include "base/descriptor.hpp"
#include "cli/process.hpp"

struct Elf;

namespace farside::cli {

/// What an executable file says of its dynamic linking.
class Binary {
 public:
  explicit Binary(const Path& file);
  Binary(const Binary&) = delete;
  Binary& operator=(const Binary&) = delete;
  ~Binary();

  /// False for a script, or a file that cannot be read. The other questions then have empty answers.
  [[nodiscard]] bool is_elf() const;
  /// Whether it is an ELF file whose segments are not all there.
  [[nodiscard]] bool is_damaged() const;
  /// The dynamic loader; none for a static program.
  [[nodiscard]] std::optional<Path> loader() const;
  /// The names of the libraries that it links directly.
  [[nodiscard]] Words needed() const;
  /// The names of the symbols that it takes from libraries.
  [[nodiscard]] Words imports() const;

 private:
  Descriptor descriptor_;
  Elf* elf_ = nullptr;
};

}  // namespace farside::cli
