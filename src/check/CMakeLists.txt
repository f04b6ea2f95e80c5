pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw)

# The analyser, which `farside check` runs beside the job.
file(GLOB sources CONFIGURE_DEPENDS analyse/*.cpp)
add_library(farside_analyse STATIC ${sources})
target_link_libraries(farside_analyse PUBLIC farside_base PRIVATE nlohmann_json::nlohmann_json PkgConfig::libdw)
set_source_files_properties(analyse/report.cpp PROPERTIES COMPILE_OPTIONS -Og)
add_executable(farside-analyse analyser.cpp)
target_link_libraries(farside-analyse PRIVATE farside_analyse)
set_target_properties(farside-analyse PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/farside)

# The recorder, which it preloads into each rank.
file(GLOB sources CONFIGURE_DEPENDS record/*.cpp)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/record/exports.map)
add_library(farside-recorder SHARED ${sources})
target_link_libraries(farside-recorder PRIVATE farside_layout ${CMAKE_DL_LIBS})
target_compile_options(farside-recorder PRIVATE -ftls-model=initial-exec)
target_link_options(farside-recorder PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--no-undefined,--gc-sections,--version-script=${exports})
set_property(TARGET farside-recorder PROPERTY LINK_DEPENDS ${exports})

# The hooks that `farside cc --check` links into a program. Sanitizers would bring their own runtime along.
add_library(farside-instruments STATIC instrument/hooks.cpp)
target_include_directories(farside-instruments PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(farside-instruments PRIVATE -O2 -fno-exceptions -ftls-model=initial-exec -fno-sanitize=all
  -falign-functions=64)
target_link_options(farside-instruments INTERFACE LINKER:--wrap=memcpy,--wrap=memmove,--wrap=memset)
set_target_properties(farside-instruments PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
configure_file(instrument/check.specs ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/check.specs COPYONLY)
