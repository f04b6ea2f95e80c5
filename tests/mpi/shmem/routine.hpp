// The typed routines as data, so that one check serves all the types and forms of an operation.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

/// An argument: a pointer or a number.
struct Value {
  Value(const void* address) : pointer(const_cast<void*>(address)) {}
  Value(long value) : number(value) {}
  Value(int value) : number(value) {}

  void* pointer = nullptr;
  long number = 0;
};
/// By the names of the standard's parameters. Those that a routine does not have are ignored.
using Arguments = std::map<std::string, Value>;

struct Element {
  std::size_t size;
  void (*store)(void* place, long value);
  long double (*load)(const void* place);
};

struct Routine {
  const char* name;
  const char* operation;
  const char* parameters;
  Element element;
  void (*function)();
  long double (*invoke)(void (*function)(), const Value* values);

  [[nodiscard]] bool has(const char* parameter) const;
  /// Returns zero for a routine that returns nothing.
  long double operator()(const Arguments& arguments) const;
};

const std::vector<Routine>& typed_routines();
