farside_core_test(simulate farside_simulate)
target_compile_definitions(simulate_test PRIVATE SAMPLES="${PROJECT_SOURCE_DIR}/tests/samples")
