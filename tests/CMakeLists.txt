find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

include(${PROJECT_SOURCE_DIR}/cmake/mpi_tests.cmake)

# Adds each folder below the current one that has a CMakeLists.txt of its own.
function(farside_add_suites)
  file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(suite ${suites})
    cmake_path(GET suite PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# The tests that need no MPI, and so can run under the sanitizers. They carry the label "core".
add_custom_target(core_tests)

# Makes one GoogleTest program from the current folder's *_test.cpp, for a room that needs no MPI.
function(farside_core_test room)
  file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
  add_executable(${room}_test ${sources})
  target_include_directories(${room}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${room}_test ${ARGN} GTest::gtest_main)
  target_compile_definitions(${room}_test PRIVATE UCX_PLUG_IN="$<TARGET_FILE:farside-ucx>")
  target_compile_options(${room}_test PRIVATE -O1)
  add_test(NAME ${room} COMMAND ${room}_test)
  set_tests_properties(${room} PROPERTIES TIMEOUT 300 LABELS core)
  add_dependencies(core_tests ${room}_test)
endfunction()

farside_add_suites()
