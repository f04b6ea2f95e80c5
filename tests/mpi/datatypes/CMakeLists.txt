farside_mpi_test(datatypes SOURCES datatypes_test.cpp random_type.cpp RANKS 1 ARGS --threads)
