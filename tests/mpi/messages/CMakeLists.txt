farside_mpi_test(messages SOURCES typed.cpp requests.cpp hosts_requests.cpp RANKS 2)
farside_mpi_test(messages-threads PROGRAM messages RANKS 2 ARGS --threads -more_*)
