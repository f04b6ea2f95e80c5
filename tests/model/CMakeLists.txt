farside_core_test(model farside_model)
target_compile_definitions(model_test PRIVATE LITMUS_FOLDER="${PROJECT_SOURCE_DIR}/litmus")
