cmake_minimum_required(VERSION 3.25)
project(Farside VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Fast one-sided communication under the MPI that you already have")

option(FARSIDE_TESTS "Build the tests and benchmarks" OFF)
option(FARSIDE_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(FARSIDE_WERROR "Treat warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS_RELEASE} ${CMAKE_CXX_FLAGS}")
endif()
set(CMAKE_COMPILE_WARNING_AS_ERROR ${FARSIDE_WERROR})
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra>")

include(cmake/hosts.cmake)
add_subdirectory(src)
include(cmake/install.cmake)

if(FARSIDE_EXAMPLES OR FARSIDE_TESTS)
  add_subdirectory(examples)
endif()

if(FARSIDE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
endif()
