# How Farside gets into a process and out of it. The report tells who served the calls.
set(report OPTIONS --report -)
set(handled "MPI_Put +2 +0\n")

foreach(family ${FARSIDE_FAMILIES})
  foreach(helper mock_gpu profiler lifetime)
    add_library(${helper}-library-${family} SHARED ${helper}.c)
    target_link_libraries(${helper}-library-${family} PRIVATE PkgConfig::${family})
  endforeach()
endforeach()

farside_mpi_test(process-late SOURCES lifetime.c RANKS 2 ${report} ARGS late EXPECT "MPI_Put +4 +0\n")
farside_mpi_test(process-unfreed PROGRAM process-late RANKS 2 ARGS unfreed)
farside_mpi_test(process-session PROGRAM process-late RANKS 2 FAMILIES mpich ARGS session)
# Debian's MPICH cannot spawn, and Open MPI 4 joins two jobs only over TCP.
farside_mpi_test(process-spawn PROGRAM process-late RANKS 1 FAMILIES openmpi ${report} ARGS spawn
                 ENVIRONMENT OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo
                 EXPECT "MPI_Put +1 +1  the window is the host's")
farside_mpi_test(process-profiler SOURCES lifetime.c LIBRARIES profiler-library-<family> RANKS 2 ${report}
                 EXPECT "profiler saw 2 fences.*${handled}")

farside_mpi_test(process-gpu SOURCES lifetime.c LIBRARIES -Wl,--no-as-needed mock_gpu-library-<family> RANKS 2 ${report}
                 EXPECT "MPI_Put +0 +2  buffers may be in GPU memory")
farside_mpi_test(process-gpu-notice PROGRAM process-gpu RANKS 2 EXPECT "farside: [^\n]*--host-buffers")
farside_mpi_test(process-gpu-declared PROGRAM process-gpu RANKS 2 ${report} --host-buffers EXPECT ${handled})
farside_mpi_test(process-gpu-hidden PROGRAM process-gpu RANKS 2 ${report} ENVIRONMENT CUDA_VISIBLE_DEVICES=-1
                 EXPECT ${handled})

# The interpreter links no MPI, so these launches name the family.
add_executable(interpreter interpreter.c)
target_link_libraries(interpreter PRIVATE ${CMAKE_DL_LIBS})
foreach(family ${FARSIDE_FAMILIES})
  add_dependencies(process-late interpreter lifetime-library-${family})
  foreach(guess ${FARSIDE_FAMILIES})
    set(test process-interpreter.${family}.as-${guess})
    add_test(NAME ${test} COMMAND farside run -n 1 --mpi ${guess} --report - $<TARGET_FILE:interpreter>
                                  $<TARGET_FILE:lifetime-library-${family}>)
    if(guess STREQUAL family)
      set(expected "MPI_Put +1 +0\n")
    else()
      set(expected "farside: this program uses .*--mpi ${family}")
    endif()
    set_tests_properties(${test} PROPERTIES PASS_REGULAR_EXPRESSION ${expected} TIMEOUT 60 LABELS "mpi;${family}"
                                            ENVIRONMENT "UCX_NET_DEVICES=lo;OMPI_MCA_pml=ob1;OMPI_MCA_btl=self")
  endforeach()
endforeach()

foreach(binding 77 90 2008)
  farside_mpi_test(process-fortran${binding} SOURCES bindings.F90 DEFINITIONS BINDING=${binding} RANKS 2 ${report}
                   EXPECT "MPI_Irecv +2 +0\n.*MPI_Rget +2 +0\n.*MPI_Win_free +2 +0\n")
endforeach()
