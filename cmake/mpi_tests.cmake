# farside_mpi_test(<name> SOURCES <file>... | PROGRAM <earlier name>
#                  [DEFINITIONS <macro>...] [LIBRARIES <target>...] [FAMILIES <family>...]
#                  [RANKS <count>...] [OPTIONS <option of farside run>...] [WRAPPER <word>...] [ARGS <word>...]
#                  [ENVIRONMENT <NAME=value>...] [TIMEOUT <seconds>] [EXPECT <regular expression>] [NETWORK])
#
# SOURCES (C, C++ or Fortran) are built for each family as <name>-<family>, in the folder tests/bin of the build; the
# target <name> builds them all, and what they need to run. PROGRAM launches such a program again in another way.
# Each of RANKS registers the test <name>.<family>.n<count>, a launch under `farside run`, which passes on exit code 0
# or, with EXPECT, on matching output. NETWORK registers each launch a second time, with the suffix .split, over the
# network path. "<family>" in LIBRARIES, WRAPPER, ARGS and ENVIRONMENT stands for the family's name.
# A C++ program without a main function gets that of tests/mpi/harness, which runs its CASEs.
set(FARSIDE_TEST_PROGRAMS ${PROJECT_BINARY_DIR}/tests/bin)
file(MAKE_DIRECTORY ${FARSIDE_TEST_PROGRAMS})
# A test's ranks are all on this machine, so nothing needs to listen on its other interfaces. Open MPI is spared the
# 0.2 s in which it looks for network cards, and the second that it waits before it kills the ranks of a failed job.
set(FARSIDE_TEST_ENVIRONMENT UCX_NET_DEVICES=lo OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
                             OMPI_MCA_odls_base_sigkill_timeout=0)

foreach(family ${FARSIDE_FAMILIES})
  add_library(harness-${family} STATIC mpi/harness/check.cpp mpi/harness/main.cpp)
  target_include_directories(harness-${family} PUBLIC mpi)
  target_link_libraries(harness-${family} PUBLIC PkgConfig::${family} pthread)
  # The time of these tests is spent in the library and in the compiler, not in their own code.
  target_compile_options(harness-${family} PUBLIC -O0)
endforeach()

# Fortran's module files and libraries are known only to the host's own compiler wrapper.
function(farside_fortran_program target family sources definitions)
  find_program(FARSIDE_MPIFORT_${family} NAMES mpifort.${family} mpifort HINTS ${${family}_PREFIX}/bin REQUIRED)
  list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  list(TRANSFORM definitions PREPEND -D)
  set(program ${FARSIDE_TEST_PROGRAMS}/${target})
  file(MAKE_DIRECTORY ${program}.modules)
  add_custom_command(
    OUTPUT ${program}
    COMMAND ${FARSIDE_MPIFORT_${family}} -O0 -J ${program}.modules ${definitions} ${sources} -o ${program}
    DEPENDS ${sources}
    VERBATIM)
  add_custom_target(${target} ALL DEPENDS ${program})
endfunction()

function(farside_mpi_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "NETWORK" "PROGRAM;TIMEOUT;EXPECT"
                        "SOURCES;DEFINITIONS;LIBRARIES;FAMILIES;RANKS;OPTIONS;WRAPPER;ARGS;ENVIRONMENT")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "farside_mpi_test(${name}): unknown arguments ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(arg_SOURCES)
    set(arg_PROGRAM ${name})
    add_custom_target(${name})
  endif()
  if(NOT arg_TIMEOUT)
    set(arg_TIMEOUT 60)
  endif()
  if(CMAKE_CROSSCOMPILING_EMULATOR)
    math(EXPR arg_TIMEOUT "5 * ${arg_TIMEOUT}")
  endif()

  foreach(family ${FARSIDE_FAMILIES})
    if(arg_FAMILIES AND NOT family IN_LIST arg_FAMILIES)
      continue()
    endif()
    foreach(list LIBRARIES WRAPPER ARGS ENVIRONMENT)
      string(REPLACE "<family>" ${family} ${list} "${arg_${list}}")
    endforeach()
    set(program ${arg_PROGRAM}-${family})

    if(arg_SOURCES MATCHES "\\.[fF](90)?$")
      farside_fortran_program(${program} ${family} "${arg_SOURCES}" "${arg_DEFINITIONS}")
    elseif(arg_SOURCES)
      add_executable(${program} ${arg_SOURCES})
      target_compile_definitions(${program} PRIVATE ${arg_DEFINITIONS})
      target_link_libraries(${program} PRIVATE ${LIBRARIES} harness-${family})
      set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${FARSIDE_TEST_PROGRAMS})
    endif()
    if(arg_SOURCES)
      add_dependencies(${name} ${program} farside farside-${family} farside-ucx)
    endif()

    foreach(ranks ${arg_RANKS})
      set(tests ${name}.${family}.n${ranks})
      if(arg_NETWORK)
        list(APPEND tests ${tests}.split)
      endif()
      set(launch farside run -n ${ranks} ${arg_OPTIONS} ${WRAPPER})
      if(CMAKE_CROSSCOMPILING_EMULATOR)
        # This machine's launcher starts an emulator for each rank. OPTIONS and WRAPPER do not apply.
        set(launch mpiexec.${family} -n ${ranks} ${CMAKE_CROSSCOMPILING_EMULATOR}
                   -E LD_PRELOAD=$<TARGET_FILE:farside-${family}>)
      endif()
      foreach(test ${tests})
        add_test(NAME ${test} COMMAND ${launch} ${FARSIDE_TEST_PROGRAMS}/${program} ${ARGS})
        set_tests_properties(${test} PROPERTIES TIMEOUT ${arg_TIMEOUT} PROCESSORS ${ranks} LABELS "mpi;${family}")
        set_property(TEST ${test} PROPERTY ENVIRONMENT ${FARSIDE_TEST_ENVIRONMENT} ${ENVIRONMENT})
        if(test MATCHES "\\.split$")
          set_property(TEST ${test} APPEND PROPERTY ENVIRONMENT FARSIDE_SPLIT_HOSTS=1)
        endif()
        if(arg_EXPECT)
          set_tests_properties(${test} PROPERTIES PASS_REGULAR_EXPRESSION "${arg_EXPECT}")
        endif()
      endforeach()
    endforeach()
  endforeach()
endfunction()
