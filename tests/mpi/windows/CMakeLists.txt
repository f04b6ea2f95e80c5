file(GLOB sources CONFIGURE_DEPENDS *.cpp)
farside_mpi_test(windows SOURCES ${sources} RANKS 2 NETWORK ARGS -threads_* -fatal_* -scarce_*)
add_dependencies(windows deny_single_copy)

set(light -threads_* -fatal_* -scarce_* -load_* -large_shapes -middling_shapes)
farside_mpi_test(windows-alone PROGRAM windows RANKS 1 ARGS one_element small_shapes *attributes* every_* random_*)
farside_mpi_test(windows-crowded PROGRAM windows RANKS 3 ARGS ${light})
# Between hosts the barriers are the host's, and MPICH's spin away whole time slices when ranks share a core.
farside_mpi_test(windows-two-by-two PROGRAM windows FAMILIES openmpi RANKS 4 ARGS ${light} -error_*
                 ENVIRONMENT FARSIDE_SPLIT_HOSTS=2)
farside_mpi_test(windows-threads PROGRAM windows RANKS 2 NETWORK
                 ARGS --threads threads_* progress_* *attributes* every_* requests_* error_in_*)
farside_mpi_test(windows-fatal PROGRAM windows RANKS 1 ARGS fatal_*
                 EXPECT "farside: MPI_Fetch_and_op on rank 0: [^\n]*777")

# The hosts are kept to plain shared memory. MPICH 4.0 would fall back on TCP, and then can hang in MPI_Finalize.
farside_mpi_test(windows-no-single-copy PROGRAM windows RANKS 2
                 WRAPPER $<TARGET_FILE:deny_single_copy> ARGS progress_* random_* megabytes_* accumulates_*
                 ENVIRONMENT OMPI_MCA_btl_vader_single_copy_mechanism=none UCX_TLS=self,posix,sysv)

farside_mpi_test(windows-scarcity PROGRAM windows RANKS 2 ARGS scarce_*)
farside_mpi_test(windows-many-ranks PROGRAM windows FAMILIES openmpi RANKS 64 TIMEOUT 180
                 ARGS single_element_atomics shared_locks_* a_start_waits_* a_shared_window_*)

if(CMAKE_CROSSCOMPILING_EMULATOR)
  farside_mpi_test(windows-emulated PROGRAM windows RANKS 2 NETWORK ARGS ${light})
endif()
