# Only Highway's headers are used. Its library would shadow the program's own copy, and costs 3 ms at start-up.
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)

farside_room(layout farside_base)
target_include_directories(farside_layout SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR})
target_compile_definitions(farside_layout PRIVATE HWY_IS_DEBUG_BUILD=0 HWY_WANT_AVX3_DL HWY_COMPILE_ALL_ATTAINABLE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
# The loops that matter are vectorised by hand. GCC's vectoriser only joins loads of arguments that were just stored
# singly, which stalls, and it fuses multiply-adds, which would make a complex product depend on the machine.
target_compile_options(farside_layout PRIVATE -fno-tree-vectorize -ffp-contract=off)
