# The build folder is laid out like an installation, and every path between its files is relative. So installing is
# copying, and the result can be moved.
include(CMakePackageConfigHelpers)
set(packaging ${PROJECT_SOURCE_DIR}/packaging)

foreach(family ${FARSIDE_FAMILIES})
  set(host_module ${${family}_module})
  list(APPEND host_modules ${host_module})
  configure_file(${packaging}/farside-shmem.pc.in lib/pkgconfig/farside-shmem-${family}.pc @ONLY)
endforeach()
configure_file(${packaging}/FarsideConfig.cmake.in lib/cmake/Farside/FarsideConfig.cmake @ONLY)
configure_file(${packaging}/FarsideShmem.cmake lib/cmake/Farside/FarsideShmem.cmake COPYONLY)
write_basic_package_version_file(lib/cmake/Farside/FarsideConfigVersion.cmake COMPATIBILITY SameMinorVersion)
configure_file(${packaging}/modulefile.in share/farside/modulefiles/farside/${PROJECT_VERSION} @ONLY)

set(manual ${PROJECT_BINARY_DIR}/share/man/man1/farside.1)
add_custom_command(
  OUTPUT ${manual}
  COMMAND ${CMAKE_COMMAND} -D farside=$<TARGET_FILE:farside> -D manual=${manual} -D version=${PROJECT_VERSION}
          -P ${packaging}/write_manual.cmake
  DEPENDS farside ${packaging}/farside.1.in ${packaging}/write_manual.cmake
  VERBATIM)
add_custom_target(farside-manual ALL DEPENDS ${manual})

install(TARGETS farside RUNTIME DESTINATION bin)
foreach(folder lib libexec share)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/${folder} DESTINATION . USE_SOURCE_PERMISSIONS OPTIONAL
          DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
endforeach()
install(DIRECTORY include DESTINATION . OPTIONAL)
install(DIRECTORY docs examples DESTINATION share/doc/farside PATTERN CMakeLists.txt EXCLUDE)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/farside)

# A project that takes Farside through FetchContent gets the targets that find_package(Farside) would give.
include(${packaging}/FarsideShmem.cmake)
add_executable(Farside::farside ALIAS farside)
foreach(family ${FARSIDE_FAMILIES})
  farside_add_shmem_target(${family} farside-${family} ${PROJECT_SOURCE_DIR}/include PkgConfig::${family})
endforeach()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_NAME farside)
  set(CPACK_PACKAGE_CONTACT "The Farside authors")
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY ${PROJECT_DESCRIPTION})
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Farside takes over the windows, datatypes and collectives of an unmodified
MPI program, and offers OpenSHMEM on the same core.")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "openmpi-bin | mpich")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libucx0, libopenmpi-dev | libmpich-dev")
  include(CPack)
endif()
