// A window's attributes. Farside answers the predefined ones. The user's stay with the host, on the shadow; their keys
// are noted, so that they can be deleted before the shadow serves another window.
#include "mpi/windows.hpp"

namespace farside::mpi {
namespace {

/// As C sees it: the base itself, and a pointer to any other value.
std::optional<void*> predefined_attribute(Window& window, int key) {
  Window::PredefinedAttributes& values = window.predefined;
  switch (key) {
    case MPI_WIN_BASE:
      return values.base;
    case MPI_WIN_SIZE:
      return &values.size;
    case MPI_WIN_DISP_UNIT:
      return &values.unit;
    case MPI_WIN_CREATE_FLAVOR:
      return &values.flavour;
    case MPI_WIN_MODEL:
      return &values.model;
    default:
      return std::nullopt;
  }
}

/// Fortran sees the values themselves. False unless both the window and the key are Farside's to answer.
bool get_for_fortran(MPI_Win handle, int key, MPI_Aint* value) {
  Window* window = find_window(handle);
  const std::optional<void*> found = window == nullptr ? std::nullopt : predefined_attribute(*window, key);
  if (!found) return false;
  if (key == MPI_WIN_BASE) {
    *value = reinterpret_cast<MPI_Aint>(*found);
  } else {
    *value = key == MPI_WIN_SIZE ? *static_cast<MPI_Aint*>(*found) : *static_cast<int*>(*found);
  }
  return true;
}

enum class Change : std::uint8_t { set, deleted };

/// Passes on the host's code.
int note(Change change, MPI_Win handle, int key, int code) {
  Window* window = find_window(handle);
  if (window == nullptr || code != MPI_SUCCESS) return code;
  const std::lock_guard lock(window->mutex);
  std::erase(window->attribute_keys, key);
  if (change == Change::set) window->attribute_keys.push_back(key);
  return code;
}

Outcome get_attr(MPI_Win handle, int key, void* value, int* found) {
  Window* window = find_window(handle);
  if (window == nullptr) return forward_hosts_window();
  const std::optional<void*> predefined = predefined_attribute(*window, key);
  if (!predefined) return HOST(Win_get_attr)(handle, key, value, found);
  require_results(value, found);
  *static_cast<void**>(value) = *predefined;
  *found = 1;
  return MPI_SUCCESS;
}

Outcome set_attr(MPI_Win handle, int key, void* value) {
  if (find_window(handle) == nullptr) return forward_hosts_window();
  return note(Change::set, handle, key, HOST(Win_set_attr)(handle, key, value));
}

Outcome delete_attr(MPI_Win handle, int key) {
  if (find_window(handle) == nullptr) return forward_hosts_window();
  return note(Change::deleted, handle, key, HOST(Win_delete_attr)(handle, key));
}

}  // namespace

int Window::delete_attributes() {
  while (!attribute_keys.empty()) {
    const int key = attribute_keys.back();
    const int code = note(Change::deleted, shadow->handle(), key, HOST(Win_delete_attr)(shadow->handle(), key));
    if (code != MPI_SUCCESS) return code;
  }
  return MPI_SUCCESS;
}

FARSIDE_ENTRY(Win_get_attr, 4, OnWindow<0>, get_attr)
FARSIDE_ENTRY(Win_set_attr, 3, OnWindow<0>, set_attr)
FARSIDE_ENTRY(Win_delete_attr, 2, OnWindow<0>, delete_attr)

// Fortran gets and sets attributes by none of the C names.
#ifdef OPEN_MPI

FARSIDE_EXPORT void ompi_win_get_attr_f(MPI_Fint* window, MPI_Fint* key, MPI_Aint* value, MPI_Fint* found,
                                        MPI_Fint* code) {
  if (get_for_fortran(HOST(Win_f2c)(*window), *key, value)) {
    *found = 1;
    if (code != nullptr) *code = MPI_SUCCESS;
    return;
  }
  auto* host =
      reinterpret_cast<decltype(&ompi_win_get_attr_f)>(cached_symbol<"ompi_win_get_attr_f", find_loaded_symbol>());
  host(window, key, value, found, code);
}

FARSIDE_EXPORT void ompi_win_set_attr_f(MPI_Fint* window, MPI_Fint* key, MPI_Aint* value, MPI_Fint* code) {
  auto* host =
      reinterpret_cast<decltype(&ompi_win_set_attr_f)>(cached_symbol<"ompi_win_set_attr_f", find_loaded_symbol>());
  MPI_Fint result = MPI_SUCCESS;
  host(window, key, value, &result);
  note(Change::set, HOST(Win_f2c)(*window), *key, result);
  if (code != nullptr) *code = result;
}

#define FARSIDE_ALIAS(name, target) FARSIDE_EXPORT decltype(target) name __attribute__((alias(#target)));
#define FARSIDE_FORTRAN_NAMES(lower, upper, target) \
  FARSIDE_ALIAS(lower, target)                      \
  FARSIDE_ALIAS(lower##_, target) FARSIDE_ALIAS(lower##__, target) FARSIDE_ALIAS(upper, target)

FARSIDE_FORTRAN_NAMES(mpi_win_get_attr, MPI_WIN_GET_ATTR, ompi_win_get_attr_f)
FARSIDE_FORTRAN_NAMES(pmpi_win_get_attr, PMPI_WIN_GET_ATTR, ompi_win_get_attr_f)
FARSIDE_FORTRAN_NAMES(mpi_win_set_attr, MPI_WIN_SET_ATTR, ompi_win_set_attr_f)
FARSIDE_FORTRAN_NAMES(pmpi_win_set_attr, PMPI_WIN_SET_ATTR, ompi_win_set_attr_f)

#else

FARSIDE_EXPORT int MPII_Win_get_attr(MPI_Win window, int key, void* value, int* found, int kind) {
  // A predefined key is one higher in Fortran than in C.
  if (get_for_fortran(window, key - 1, static_cast<MPI_Aint*>(value))) {
    *found = 1;
    return MPI_SUCCESS;
  }
  return host_function<"MPII_Win_get_attr", decltype(MPII_Win_get_attr)>()(window, key, value, found, kind);
}

FARSIDE_EXPORT int MPII_Win_set_attr(MPI_Win window, int key, void* value, int kind) {
  const int code = host_function<"MPII_Win_set_attr", decltype(MPII_Win_set_attr)>()(window, key, value, kind);
  return note(Change::set, window, key, code);
}

#endif

}  // namespace farside::mpi
