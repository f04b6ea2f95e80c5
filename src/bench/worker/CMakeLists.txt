# The cases are plain MPI and OpenSHMEM programs. Each is a module that links no MPI, so that one build serves every
# MPI of its ABI family: main.cpp preloads the library that is to be measured, and then loads the module.
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)
set(folder ${PROJECT_BINARY_DIR}/libexec/farside)

add_executable(bench-worker main.cpp)
target_include_directories(bench-worker PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(bench-worker PRIVATE ${CMAKE_DL_LIBS})
# Open MPI's OpenSHMEM finds the global variables by the program's symbol _end.
set_target_properties(bench-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder} ENABLE_EXPORTS ON)

add_library(bench-harness STATIC harness.cpp own_place.cpp)
target_include_directories(bench-harness PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(bench-harness PRIVATE PkgConfig::hwloc)

function(farside_bench_module name headers)
  add_library(${name} MODULE ${ARGN})
  target_include_directories(${name} SYSTEM PRIVATE ${headers})
  target_link_libraries(${name} PRIVATE bench-harness)
  target_link_options(${name} PRIVATE LINKER:--as-needed)
  set_target_properties(${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${folder})
  add_dependencies(bench-worker ${name})
endfunction()

foreach(family ${FARSIDE_FAMILIES})
  farside_bench_module(bench-mpi-${family} "${${family}_INCLUDE_DIRS}"
    mpi.cpp mpi_collectives.cpp mpi_datatypes.cpp mpi_windows.cpp)
endforeach()
farside_bench_module(bench-shmem-farside ${PROJECT_SOURCE_DIR}/include shmem.cpp)
find_path(FARSIDE_OPENMPI_SHMEM shmem.h PATHS ${openmpi_INCLUDE_DIRS} NO_DEFAULT_PATH)
if(FARSIDE_OPENMPI_SHMEM)
  farside_bench_module(bench-shmem-openmpi ${FARSIDE_OPENMPI_SHMEM} shmem.cpp)
endif()
