# These cases call no MPI, so they are compiled once. The harness's header needs some <mpi.h> all the same.
list(GET FARSIDE_FAMILIES 0 any_family)
add_library(shmem_cases OBJECT routine.cpp every_routine.cpp memory.cpp teams.cpp synchronisation.cpp generic.c)
target_include_directories(shmem_cases PRIVATE .. ${PROJECT_SOURCE_DIR}/include)
target_include_directories(shmem_cases SYSTEM PRIVATE ${${any_family}_INCLUDE_DIRS})
target_compile_options(shmem_cases PRIVATE -O0)

farside_mpi_test(shmem SOURCES $<TARGET_OBJECTS:shmem_cases> LIBRARIES farside-<family> RANKS 1)
farside_mpi_test(shmem-threads PROGRAM shmem ARGS --threads RANKS 2 NETWORK)
farside_mpi_test(shmem-odd PROGRAM shmem RANKS 3)
farside_mpi_test(shmem-two-hosts PROGRAM shmem ENVIRONMENT FARSIDE_SPLIT_HOSTS=2 RANKS 4)

if(CMAKE_CROSSCOMPILING_EMULATOR)
  farside_mpi_test(shmem-emulated PROGRAM shmem RANKS 2 NETWORK ARGS --threads -heap_grows_* -pointers_reach_*)
endif()
