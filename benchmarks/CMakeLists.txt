foreach(family ${FARSIDE_FAMILIES})
  add_executable(bench-collectives-${family} collectives.cpp)
  target_link_libraries(bench-collectives-${family} PRIVATE PkgConfig::${family} ${CMAKE_DL_LIBS})
endforeach()
