find_package(CLI11 REQUIRED)
pkg_check_modules(libelf REQUIRED IMPORTED_TARGET libelf)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(farside ${sources})
target_link_libraries(farside PRIVATE farside_base farside_model farside_simulate CLI11::CLI11 PkgConfig::libelf)
target_compile_definitions(farside PRIVATE FARSIDE_VERSION="${PROJECT_VERSION}")
# Every rank starts through `farside exec`, and loading libstdc++ would double what that costs.
target_link_options(farside PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed)
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -Og)
