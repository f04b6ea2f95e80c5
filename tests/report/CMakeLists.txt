farside_core_test(report farside_report)
target_compile_definitions(report_test PRIVATE SAMPLES="${PROJECT_SOURCE_DIR}/tests/samples")
