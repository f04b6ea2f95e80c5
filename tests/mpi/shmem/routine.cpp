#include "routine.hpp"

#include <shmem.h>

#include <cstring>
#include <type_traits>
#include <utility>

namespace {

/// An element of the sized routines. Each of its bytes holds the value.
template <int bits>
struct Bits {
  static void store(void* place, long value) { std::memset(place, static_cast<int>(value), bits / 8); }
  static long double load(const void* place) {
    const auto* bytes = static_cast<const unsigned char*>(place);
    return std::memcmp(bytes, bytes + 1, bits / 8 - 1) == 0 ? bytes[0] : -1;
  }
};

template <class T>
constexpr Element element{
    sizeof(T), [](void* place, long value) { *static_cast<T*>(place) = static_cast<T>(value); },
    [](const void* place) { return static_cast<long double>(__real__(*static_cast<const T*>(place))); }};
template <int bits>
constexpr Element element<Bits<bits>>{bits / 8, Bits<bits>::store, Bits<bits>::load};

template <class T>
T as(const Value& value) {
  if constexpr (std::is_pointer_v<T>) {
    return static_cast<T>(value.pointer);
  } else {
    return static_cast<T>(value.number);
  }
}

template <class R, class... Parameters>
long double invoke(void (*function)(), const Value* values) {
  return [&]<std::size_t... i>(std::index_sequence<i...>)->long double {
    const auto typed = reinterpret_cast<R (*)(Parameters...)>(function);
    if constexpr (std::is_void_v<R>) {
      return typed(as<Parameters>(values[i])...), 0;
    } else {
      return typed(as<Parameters>(values[i])...);
    }
  }
  (std::index_sequence_for<Parameters...>());
}

template <class R, class... Parameters>
constexpr auto invoker(R (*)(Parameters...)) {
  return invoke<R, Parameters...>;
}

/// "(long *dest, int pe)" gives "dest" and "pe".
std::vector<std::string> names_in(const std::string& parameters) {
  std::vector<std::string> names;
  for (std::size_t end = 0; (end = parameters.find_first_of(",)", end + 1)) != std::string::npos;) {
    const std::size_t start = parameters.find_last_of(" *", end) + 1;
    names.push_back(parameters.substr(start, end - start));
  }
  return names;
}

}  // namespace

bool Routine::has(const char* parameter) const { return std::strstr(parameters, parameter) != nullptr; }

long double Routine::operator()(const Arguments& arguments) const {
  std::vector<Value> values;
  for (const std::string& parameter : names_in(parameters)) values.push_back(arguments.at(parameter));
  return invoke(function, values.data());
}

#define FARSIDE_BITS(bits) Bits<bits>
#define TEXT(expanded) #expanded
#define ROW(R, symbol, op, T, parameters, arguments) \
  {#symbol, #op, TEXT(parameters), element<T>, reinterpret_cast<void (*)()>(symbol), invoker(symbol)},

const std::vector<Routine>& typed_routines() {
  static const Routine rows[] = {FARSIDE_TYPED_ROUTINES(ROW)};
  static const std::vector<Routine> all(std::begin(rows), std::end(rows));
  return all;
}
