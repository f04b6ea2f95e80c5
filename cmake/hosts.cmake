# Finds one host MPI of each ABI family. For each family in FARSIDE_FAMILIES:
#   PkgConfig::<family>    headers and library, for programs
#   <family>_INCLUDE_DIRS  headers alone, for the preloaded library, which links no MPI
find_package(PkgConfig REQUIRED)
set(mpich_module mpich)
set(openmpi_module ompi-c)

set(FARSIDE_FAMILIES "")
foreach(family mpich openmpi)
  pkg_check_modules(${family} IMPORTED_TARGET GLOBAL ${${family}_module})
  if(${family}_FOUND)
    list(APPEND FARSIDE_FAMILIES ${family})
  endif()
endforeach()
if(NOT FARSIDE_FAMILIES)
  message(FATAL_ERROR "No MPI found: install libmpich-dev or libopenmpi-dev, or set PKG_CONFIG_PATH.")
endif()
add_compile_definitions(MPICH_SKIP_MPICXX OMPI_SKIP_MPICXX)
