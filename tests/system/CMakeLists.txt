# Tests of the product as a whole, from a user's shell.
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

farside_mpi_test(probe SOURCES probe.c)
add_executable(static-program empty.c)
target_link_options(static-program PRIVATE -static)
set_target_properties(static-program PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${FARSIDE_TEST_PROGRAMS})
add_dependencies(probe static-program deny_single_copy farside-analyse farside-recorder)

file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(family ${FARSIDE_FAMILIES})
  find_program(FARSIDE_MPIEXEC_${family} NAMES mpiexec.${family} mpiexec HINTS ${${family}_PREFIX}/bin REQUIRED)
  add_dependencies(probe halo-${family} profiler-library-${family} shmem-${family}
                   farside-litmus-${family} farside-litmus-${family}-shmem)
  foreach(script ${scripts})
    string(REGEX REPLACE ".*/test_(.*)\\.py" "system-\\1.${family}" test ${script})
    add_test(NAME ${test} COMMAND Python3::Interpreter -B ${script})
    set_tests_properties(${test} PROPERTIES TIMEOUT 300 PROCESSORS 2 LABELS "mpi;${family}")
    set_property(TEST ${test} PROPERTY ENVIRONMENT ${FARSIDE_TEST_ENVIRONMENT} BUILD=${PROJECT_BINARY_DIR}
                                                   FAMILY=${family} MPIEXEC=${FARSIDE_MPIEXEC_${family}})
  endforeach()
endforeach()

farside_mpi_test(saved_layouts SOURCES saved_layouts.cpp)
# Reports do not depend on the family.
list(GET FARSIDE_FAMILIES 0 family)
add_test(NAME system-reports COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/reports.py)
set_tests_properties(system-reports PROPERTIES TIMEOUT 300 LABELS mpi SKIP_REGULAR_EXPRESSION "OK \\(skipped="
                     ENVIRONMENT "BUILD=${PROJECT_BINARY_DIR};FAMILY=${family};MPIEXEC=${FARSIDE_MPIEXEC_${family}}")
