# The programs that `farside litmus --run` launches.
add_library(farside_litmus STATIC runner.cpp)
target_link_libraries(farside_litmus PUBLIC farside_model farside-instruments)

foreach(family ${FARSIDE_FAMILIES})
  add_executable(farside-litmus-${family} mpi_library.cpp)
  target_link_libraries(farside-litmus-${family} PRIVATE farside_litmus PkgConfig::${family})
  set_target_properties(farside-litmus-${family} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/farside)
endforeach()

file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/litmus/*.litmus)
install(FILES ${examples} DESTINATION share/farside/litmus)
