# Defines Farside::shmem-<family> and, for the first family, Farside::shmem.
function(farside_add_shmem_target family library headers host)
  set(target Farside::shmem-${family})
  add_library(${target} INTERFACE IMPORTED GLOBAL)
  target_include_directories(${target} INTERFACE ${headers})
  # Farside's library links no MPI, so the program must, though it may call nothing in it.
  target_link_options(${target} INTERFACE LINKER:--no-as-needed)
  target_link_libraries(${target} INTERFACE ${library} ${host})
  if(NOT TARGET Farside::shmem)
    add_library(Farside::shmem ALIAS ${target})
  endif()
endfunction()
