farside_mpi_test(collectives SOURCES forms.cpp results.cpp neighbours.cpp behaviour.cpp RANKS 1 2 5 ARGS -threads_* -alone_*)
farside_mpi_test(collectives-split PROGRAM collectives RANKS 2 ARGS -threads_* -alone_* ENVIRONMENT FARSIDE_SPLIT_HOSTS=1)
# Between hosts the blocking forms are the host's, and MPICH's are very slow with more ranks than cores.
farside_mpi_test(collectives-mixed PROGRAM collectives RANKS 5 FAMILIES openmpi ARGS -threads_* -alone_*
                 ENVIRONMENT FARSIDE_SPLIT_HOSTS=2)
farside_mpi_test(collectives-threads PROGRAM collectives RANKS 2 ARGS --threads threads_* NETWORK)
farside_mpi_test(collectives-no-agent PROGRAM collectives RANKS 2 ARGS alone_blocking_*)
farside_mpi_test(collectives-refused PROGRAM collectives RANKS 3 ARGS alone_large_*)
farside_mpi_test(collectives-no-single-copy PROGRAM collectives RANKS 3 FAMILIES openmpi ARGS large_blocks_*
                 WRAPPER $<TARGET_FILE:deny_single_copy> ENVIRONMENT OMPI_MCA_btl_vader_single_copy_mechanism=none)
add_dependencies(collectives deny_single_copy)
farside_mpi_test(collectives-handled PROGRAM collectives RANKS 3 OPTIONS --report - ARGS results_*
                 EXPECT "MPI_Ialltoallw_c +[1-9][0-9]* +0\n")

foreach(example cg fft)
  farside_mpi_test(example-${example} SOURCES ${PROJECT_SOURCE_DIR}/examples/${example}.c LIBRARIES m FAMILIES openmpi
                   RANKS 2 ARGS 16 EXPECT "the result is right")
endforeach()
