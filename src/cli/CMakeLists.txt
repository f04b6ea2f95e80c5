find_package(CLI11 REQUIRED)
pkg_check_modules(libelf REQUIRED IMPORTED_TARGET libelf)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(farside ${sources})
target_link_libraries(farside PRIVATE farside_base farside_bench farside_model farside_simulate
  CLI11::CLI11 PkgConfig::libelf)
target_compile_definitions(farside PRIVATE FARSIDE_VERSION="${PROJECT_VERSION}")
# Every rank starts through `farside exec`, and loading libstdc++ would double what that costs.
target_link_options(farside PRIVATE -static-libstdc++ -static-libgcc LINKER:--as-needed)
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -Og)

# OpenSHMEM's customary commands. They have a folder of their own, so that they hide Open MPI's only on request.
set(aliases ${PROJECT_BINARY_DIR}/libexec/farside/bin)
file(MAKE_DIRECTORY ${aliases})
foreach(alias oshcc oshc++ oshrun)
  file(CREATE_LINK ../../../bin/farside ${aliases}/${alias} SYMBOLIC)
endforeach()
