farside_room(fabric farside_base ${CMAKE_DL_LIBS})
file(GLOB part_sources CONFIGURE_DEPENDS net/*.cpp promotion/*.cpp)
target_sources(farside_fabric PRIVATE ${part_sources})

# The UCX plug-in, which only a job on several hosts loads. It takes UCX's headers, and never links UCX.
pkg_check_modules(ucx REQUIRED ucx>=1.13)
file(GLOB ucx_sources CONFIGURE_DEPENDS ucx/*.cpp)
add_library(farside-ucx MODULE ${ucx_sources})
target_include_directories(farside-ucx SYSTEM PRIVATE ${ucx_INCLUDE_DIRS})
target_link_libraries(farside-ucx PRIVATE farside_base ${CMAKE_DL_LIBS})
target_link_options(farside-ucx PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--gc-sections,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/ucx/exports.map)
add_dependencies(farside_fabric farside-ucx)
