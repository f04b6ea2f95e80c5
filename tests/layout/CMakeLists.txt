farside_core_test(layout farside_packet rapidcheck)
target_sources(layout_test PRIVATE support.cpp)
target_compile_definitions(layout_test PRIVATE SAMPLES="${PROJECT_SOURCE_DIR}/tests/samples")
