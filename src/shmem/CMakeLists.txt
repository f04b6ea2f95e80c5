# Compiled once, and linked whole into the library of each family.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(farside_shmem OBJECT ${sources})
target_include_directories(farside_shmem PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(farside_shmem PRIVATE farside_runtime)
target_compile_definitions(farside_shmem PRIVATE FARSIDE_NO_GENERIC_NAMES FARSIDE_VERSION="${PROJECT_VERSION}")
target_compile_options(farside_shmem PRIVATE -ftls-model=initial-exec -fno-plt)
# Most of these files are short beside the headers that they share.
set_target_properties(farside_shmem PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(entries.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
foreach(family ${FARSIDE_FAMILIES})
  target_link_libraries(farside-${family} PRIVATE farside_shmem)
endforeach()

# `farside cc` looks for the headers beside its own folder.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)
