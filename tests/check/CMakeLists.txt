farside_core_test(check farside_analyse)
target_sources(check_test PRIVATE ${PROJECT_SOURCE_DIR}/src/check/record/run_log.cpp
                                  ${PROJECT_SOURCE_DIR}/src/check/record/trace_writer.cpp
                                  ${PROJECT_SOURCE_DIR}/src/check/record/watch.cpp)
