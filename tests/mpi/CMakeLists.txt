add_executable(deny_single_copy harness/deny_single_copy.cpp)
set_target_properties(deny_single_copy PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${FARSIDE_TEST_PROGRAMS})

# Tests through real launches. Each folder is one topic; cmake/mpi_tests.cmake says how to register a test.
farside_add_suites()
