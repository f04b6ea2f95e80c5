farside_mpi_test(promotion SOURCES promotion.cpp RANKS 2)
farside_mpi_test(promotion-threaded PROGRAM promotion RANKS 3 ARGS --threads traffic_* updates_*)
