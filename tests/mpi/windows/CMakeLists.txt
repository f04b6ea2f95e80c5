farside_mpi_test(windows SOURCES operations.cpp objects.cpp mistakes.cpp threads.cpp RANKS 1 3 NETWORK
                 ARGS -threads_* -fatal_*)
farside_mpi_test(windows-threads PROGRAM windows RANKS 2 ARGS --threads -fatal_* -a_handler_may_*)
farside_mpi_test(windows-fatal PROGRAM windows RANKS 1 ARGS fatal_* EXPECT "farside: MPI_Put on rank 0: [^\n]*777")
