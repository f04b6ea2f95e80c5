# The preloaded library, once for each ABI family. It links no MPI, and no shared library but libc and libm.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(family ${FARSIDE_FAMILIES})
  set(library farside-${family})
  add_library(${library} SHARED ${sources})
  farside_precompile(${library})
  target_include_directories(${library} SYSTEM PRIVATE ${${family}_INCLUDE_DIRS})
  target_link_libraries(${library} PRIVATE farside_runtime ${CMAKE_DL_LIBS})
  target_compile_options(${library} PRIVATE -ftls-model=initial-exec)
  # Never unloaded: its threads, its exit and fork handlers and its callbacks in the host outlive a plug-in's dlclose.
  target_link_options(${library} PRIVATE -static-libstdc++ -static-libgcc LINKER:-z,nodelete
    LINKER:--exclude-libs=libstdc++.a:libgcc.a:libgcc_eh.a
    LINKER:--no-undefined,--gc-sections,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  set_property(TARGET ${library} PROPERTY LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endforeach()
