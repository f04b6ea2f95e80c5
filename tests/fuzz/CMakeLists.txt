# Only in a build whose every file is instrumented for libFuzzer: the preset "fuzz".
if(NOT CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  return()
endif()

add_executable(network_fuzz network_fuzz.cpp)
target_include_directories(network_fuzz PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(network_fuzz farside_fabric farside_packet)
target_link_options(network_fuzz PRIVATE -fsanitize=fuzzer)
add_test(NAME fuzz.network COMMAND network_fuzz -seed=1 -runs=50000 -max_len=512 -len_control=0 -close_fd_mask=2)
