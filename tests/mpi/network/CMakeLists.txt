farside_mpi_test(network SOURCES network.cpp RANKS 3 ARGS -alone_* ENVIRONMENT FARSIDE_SPLIT_HOSTS=1)
farside_mpi_test(network-killed PROGRAM network RANKS 2 FAMILIES mpich ARGS *killed*
                 WRAPPER ${CMAKE_CURRENT_SOURCE_DIR}/outlive.sh OPTIONS --mpi mpich ENVIRONMENT FARSIDE_SPLIT_HOSTS=1
                 EXPECT "rank 0 ends: rank 1 on .* is dead")
farside_mpi_test(network-stopped PROGRAM network RANKS 2 FAMILIES openmpi ARGS *stopped*
                 ENVIRONMENT FARSIDE_SPLIT_HOSTS=1 UCX_TCP_KEEPIDLE=1s UCX_TCP_KEEPINTVL=1s UCX_TCP_KEEPCNT=1)
farside_mpi_test(network-missing PROGRAM network RANKS 2 FAMILIES mpich ARGS ring_exchange
                 ENVIRONMENT FARSIDE_SPLIT_HOSTS=1 FARSIDE_NETWORK=missing
                 EXPECT "^farside: no network on rank 0, [^\n]*libfarside-missing.so[^\n]*\nok ring_exchange[^\n]*\n$")

function(farside_hosts_test family hosts ranks_per_host)
  if(NOT family IN_LIST FARSIDE_FAMILIES)
    return()
  endif()
  find_program(FARSIDE_MPIEXEC_${family} NAMES mpiexec.${family} mpiexec HINTS ${${family}_PREFIX}/bin REQUIRED)
  set(test network-hosts.${family}.${hosts}x${ranks_per_host})
  add_test(NAME ${test} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/hosts.sh ${hosts} ${ranks_per_host} ${family}
           ${FARSIDE_MPIEXEC_${family}} $<TARGET_FILE:farside> ${FARSIDE_TEST_PROGRAMS}/network-${family} ${ARGN})
  math(EXPR ranks "${hosts} * ${ranks_per_host}")
  set_tests_properties(${test} PROPERTIES TIMEOUT 120 PROCESSORS ${ranks} LABELS "mpi;${family}" SKIP_RETURN_CODE 77
                       FAIL_REGULAR_EXPRESSION "farside: |UCX +(WARN|ERROR)")
endfunction()

farside_hosts_test(mpich 2 1 -alone_*)
farside_hosts_test(openmpi 2 2 ring_exchange a_put* *listens*)
farside_hosts_test(openmpi 8 4 ring_exchange)
