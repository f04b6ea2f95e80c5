# The programs that `farside litmus --run` launches.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/farside)

add_library(farside_litmus STATIC runner.cpp)
target_link_libraries(farside_litmus PUBLIC farside_model farside-instruments)
add_library(farside_litmus_shmem OBJECT shmem_library.cpp)
target_include_directories(farside_litmus_shmem PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(farside_litmus_shmem PUBLIC farside_litmus)

foreach(family ${FARSIDE_FAMILIES})
  add_executable(farside-litmus-${family} mpi_library.cpp)
  target_link_libraries(farside-litmus-${family} PRIVATE farside_litmus PkgConfig::${family})

  add_executable(farside-litmus-${family}-shmem)
  target_link_libraries(farside-litmus-${family}-shmem
    PRIVATE farside_litmus_shmem farside-${family} PkgConfig::${family})
  target_link_options(farside-litmus-${family}-shmem PRIVATE LINKER:--no-as-needed)
endforeach()

file(COPY ${PROJECT_SOURCE_DIR}/litmus DESTINATION ${PROJECT_BINARY_DIR}/share/farside)
