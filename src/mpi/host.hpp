// The host MPI, found at run time. Include this file in place of <mpi.h>.
//
//   HOST(Comm_rank)(comm, &rank)                                 calls the host's PMPI_Comm_rank
//   HOST_AS(Type_size_c, int(MPI_Datatype, MPI_Count*))(t, &n)   the same, for a function that <mpi.h> may lack
//   HOST_HAS(Type_size_c)                                        whether this host has it
//
// MPI_COMM_WORLD, MPI_INT and the other predefined handles work as usual but are not constants, since Open MPI's are
// looked up on first use too. Keep them out of static initialisers.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>

namespace farside::mpi {

#ifdef OPEN_MPI
inline constexpr bool open_mpi_family = true;
#else
inline constexpr bool open_mpi_family = false;
#endif

/// A function of the host's library itself, or null. Ends the process with a message if no MPI of this build's family
/// is loaded.
void* find_host_function(const char* name) noexcept;
/// The same, but ends the process if the host lacks the function.
void* require_host_function(const char* name) noexcept;
/// One of the host's variables, where the host itself sees it: the program may hold the copy that counts.
void* require_host_variable(const char* name) noexcept;

/// A symbol of any loaded library but Farside's own, even of one that was loaded privately. Null if there is none.
void* find_loaded_symbol(const char* name) noexcept;

/// A string literal as a template argument.
template <std::size_t size>
struct SymbolName {
  constexpr SymbolName(const char (&name)[size]) { std::copy_n(name, size, text.begin()); }
  std::array<char, size> text{};
};

template <SymbolName name, auto look_up>
void* cached_symbol() noexcept {
  static constinit std::atomic<void*> cache{nullptr};
  void* address = cache.load(std::memory_order_relaxed);
  if (address == nullptr) [[unlikely]] {
    address = look_up(name.text.data());
    cache.store(address, std::memory_order_relaxed);
  }
  return address;
}

template <SymbolName name, class Signature>
Signature* host_function() noexcept {
  return reinterpret_cast<Signature*>(cached_symbol<name, require_host_function>());
}

template <SymbolName name>
bool host_has() noexcept {
  static const bool found = find_host_function(name.text.data()) != nullptr;
  return found;
}

/// For host calls that Farside makes for itself, and cannot do without. Throws Fault::other unless `code` is success.
void expect_success(int code, const char* purpose);

}  // namespace farside::mpi

#define HOST_AS(name, ...) (::farside::mpi::host_function<"PMPI_" #name, __VA_ARGS__>())
#define HOST(name) HOST_AS(name, decltype(PMPI_##name))
#define HOST_HAS(name) (::farside::mpi::host_has<"PMPI_" #name>())

#ifdef OPEN_MPI
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) \
  (static_cast<type>(::farside::mpi::cached_symbol<#global, ::farside::mpi::require_host_variable>()))
#endif
