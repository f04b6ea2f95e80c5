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

farside_add_suites()
