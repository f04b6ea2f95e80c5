# Finds one host MPI of each ABI family. For each family in FARSIDE_FAMILIES:
#   PkgConfig::<family>    headers and library, for programs
#   <family>_INCLUDE_DIRS  headers alone, for the preloaded library, which links no MPI
find_package(PkgConfig REQUIRED)
pkg_check_modules(mpich IMPORTED_TARGET GLOBAL mpich)
pkg_check_modules(openmpi IMPORTED_TARGET GLOBAL ompi-c)

set(FARSIDE_FAMILIES "")
foreach(family mpich openmpi)
  if(${family}_FOUND)
    list(APPEND FARSIDE_FAMILIES ${family})
  endif()
endforeach()
if(NOT FARSIDE_FAMILIES)
  message(FATAL_ERROR "No MPI found: install libmpich-dev or libopenmpi-dev, or set PKG_CONFIG_PATH.")
endif()
add_compile_definitions(MPICH_SKIP_MPICXX OMPI_SKIP_MPICXX)
