foreach(family ${FARSIDE_FAMILIES})
  add_executable(halo-${family} halo.c)
  target_link_libraries(halo-${family} PRIVATE PkgConfig::${family})
endforeach()
