find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/farside)

# Makes the library farside_<room> from the sources in that folder. The other arguments are what it uses.
function(farside_room room)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${room}/*.cpp)
  add_library(farside_${room} STATIC ${sources})
  target_include_directories(farside_${room} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(farside_${room} PUBLIC ${ARGN})
endfunction()

add_subdirectory(base)
add_subdirectory(layout)
add_subdirectory(packet)
add_subdirectory(fabric)
add_subdirectory(rma)
add_subdirectory(runtime)
add_subdirectory(mpi)
