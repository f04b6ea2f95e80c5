find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# Each folder here is one suite, with a CMakeLists.txt of its own.
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
