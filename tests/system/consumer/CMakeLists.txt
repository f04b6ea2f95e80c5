# A user's project. Given a URL, it fetches Farside from there; otherwise it finds an installation.
cmake_minimum_required(VERSION 3.25)
project(Consumer LANGUAGES C)

if(URL)
  include(FetchContent)
  FetchContent_Declare(Farside GIT_REPOSITORY ${URL} GIT_TAG HEAD)
  FetchContent_MakeAvailable(Farside)
else()
  find_package(Farside 0.1 REQUIRED)
endif()

add_executable(greet greet.c)
target_link_libraries(greet PRIVATE Farside::shmem-${FAMILY})

enable_testing()
add_test(NAME greet COMMAND Farside::farside run -n 2 $<TARGET_FILE:greet>)
