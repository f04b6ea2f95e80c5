# Tests through real launches. Each folder is one topic; cmake/mpi_tests.cmake says how to register a test.
farside_add_suites()
