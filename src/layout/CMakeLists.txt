# Only Highway's headers are used. Its library would shadow the program's own copy, and costs 3 ms at start-up.
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)

farside_room(layout farside_base)
target_include_directories(farside_layout SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR})
target_compile_definitions(farside_layout PRIVATE HWY_WANT_AVX3_DL HWY_COMPILE_ALL_ATTAINABLE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
# A fused multiply-add would make a complex product depend on the machine, and GCC's vectoriser makes them regardless.
set_source_files_properties(combiners.cpp PROPERTIES COMPILE_OPTIONS "-ffp-contract=off;-fno-tree-vectorize")
