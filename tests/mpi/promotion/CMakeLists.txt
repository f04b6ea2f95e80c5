file(GLOB sources CONFIGURE_DEPENDS *.cpp)
# A case that begins with "alone_" needs a launch of its own.
farside_mpi_test(promotion SOURCES ${sources} RANKS 2 ARGS -alone_*)
add_dependencies(promotion deny_single_copy)

farside_mpi_test(promotion-threaded PROGRAM promotion RANKS 3
                 ARGS --threads traffic_* updates_* *_under_way alone_a_thread_of_the_hosts_*)
# Every put is then the agent's to apply.
farside_mpi_test(promotion-no-single-copy PROGRAM promotion RANKS 2
                 WRAPPER $<TARGET_FILE:deny_single_copy> ARGS a_put_during_*
                 ENVIRONMENT OMPI_MCA_btl_vader_single_copy_mechanism=none UCX_TLS=self,posix,sysv)
farside_mpi_test(promotion-early-thread PROGRAM promotion RANKS 2 ARGS alone_a_thread_from_before_*
                 ENVIRONMENT START_THREAD_BEFORE_MPI=1)
farside_mpi_test(promotion-unfollowed PROGRAM promotion RANKS 2 OPTIONS --report - ARGS alone_a_request_*
                 EXPECT "promotion +1 +[0-9]+  the host has a window or a request")
