#include "shmem/settings.hpp"

#include <shmem.h>

#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "base/error.hpp"
#include "shmem/symmetric_heap.hpp"

namespace farside::shmem {
namespace {

const char* setting(const std::string& name) {
  const char* value = std::getenv(("SHMEM_" + name).c_str());
  return value != nullptr ? value : std::getenv(("SMA_" + name).c_str());
}

std::size_t parse_size(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  // The standard ignores whatever follows the suffix.
  const std::size_t suffix = end == text.end() ? 0 : std::string_view("\0kmgt", 5).find(std::tolower(*end));
  const double size = suffix == std::string_view::npos ? -1 : std::ldexp(number, 10 * static_cast<int>(suffix));
  if (error != std::errc() || !(size >= 0 && size < 0x1p63)) {
    fail(Fault::argument, "SHMEM_SYMMETRIC_SIZE must be a size such as 4096, 20m or 1.5G, not '{}'", text);
  }
  return static_cast<std::size_t>(std::ceil(size));
}

}  // namespace

Settings Settings::from_environment() {
  const char* size = setting("SYMMETRIC_SIZE");
  return {.version = setting("VERSION") != nullptr,
          .info = setting("INFO") != nullptr,
          .debug = setting("DEBUG") != nullptr,
          .symmetric_size = size == nullptr ? SymmetricHeap::default_size : parse_size(size)};
}

std::string Settings::greeting() const {
  if (!version && !info) return "";
  std::string name = compose("{} {}, OpenSHMEM {}.{}\n",
                             {SHMEM_VENDOR_STRING, FARSIDE_VERSION, SHMEM_MAJOR_VERSION, SHMEM_MINOR_VERSION});
  if (!info) return name;
  return compose(
      "{}"
      "  SHMEM_VERSION         print the version at start-up\n"
      "  SHMEM_INFO            print this text\n"
      "  SHMEM_DEBUG           print each PE's segments, and how the others reach them\n"
      "  SHMEM_SYMMETRIC_SIZE  the heap's first size, now {} bytes; it grows as needed\n",
      {name, symmetric_size});
}

}  // namespace farside::shmem
