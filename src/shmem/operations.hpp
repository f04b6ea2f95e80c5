// The operations of the table of routines that have no element type. Their contracts are the standard's.
#pragma once

#include <shmem.h>

#include "base/spin_lock.hpp"
#include "shmem/shortcuts.hpp"

namespace farside::shmem {

// setup.cpp
void do_init() noexcept;
int do_init_thread(int requested, int* provided) noexcept;
void do_start_pes() noexcept;
/// Whether the caller is an exit handler of the program's, after a failure, the implicit finalize or shmem_global_exit.
/// The other PEs may not join a collective call then.
bool is_ending() noexcept;
void do_finalize() noexcept;
[[noreturn]] void do_global_exit(int status) noexcept;

// queries.cpp
void do_query_initialized(int* initialized) noexcept;
void do_query_thread(int* provided) noexcept;
int do_my_pe() noexcept;
int do_n_pes() noexcept;
int do_pe_accessible(int pe) noexcept;
int do_addr_accessible(const void* address, int pe) noexcept;
void* do_ptr(shmem_team_t team, const void* address, int pe) noexcept;
void do_info_get_version(int* major, int* minor) noexcept;
void do_info_get_name(char* name) noexcept;
void do_pcontrol() noexcept;

// allocation.cpp
void* do_malloc(std::size_t size) noexcept;
void* do_calloc(std::size_t count, std::size_t size) noexcept;
void* do_align(std::size_t alignment, std::size_t size) noexcept;
void* do_realloc(void* address, std::size_t size) noexcept;
void do_free(void* address) noexcept;

// team_routines.cpp
int do_team_my_pe(shmem_team_t team) noexcept;
int do_team_n_pes(shmem_team_t team) noexcept;
int do_team_get_config(shmem_team_t team, long mask, shmem_team_config_t* config) noexcept;
int do_team_translate_pe(shmem_team_t from, int pe, shmem_team_t to) noexcept;
int do_team_split_strided(shmem_team_t parent, int start, int stride, int size, const shmem_team_config_t* config,
                          long mask, shmem_team_t* team) noexcept;
int do_team_split_2d(shmem_team_t parent, int width, const shmem_team_config_t* row_config, long row_mask,
                     shmem_team_t* row, const shmem_team_config_t* column_config, long column_mask,
                     shmem_team_t* column) noexcept;
void do_team_destroy(shmem_team_t team) noexcept;
int do_ctx_create(shmem_team_t team, long options, shmem_ctx_t* ctx) noexcept;
void do_ctx_destroy(shmem_ctx_t ctx) noexcept;
int do_ctx_get_team(shmem_ctx_t ctx, shmem_team_t* team) noexcept;

// locks.cpp
void do_set_lock(long* lock) noexcept;
int do_test_lock(long* lock) noexcept;
void do_clear_lock(long* lock) noexcept;

// ordering.cpp
void fence(shmem_ctx_t ctx) noexcept;
void quiet(shmem_ctx_t ctx) noexcept;
void do_pe_quiet(const int* pes, std::size_t count, shmem_ctx_t ctx) noexcept;
/// A session asks for batching, which small operations between hosts always get. So these only check the context.
void do_ctx_session_start(shmem_ctx_t ctx) noexcept;
inline constexpr auto& do_ctx_session_stop = do_ctx_session_start;

inline bool completes_at_once(shmem_ctx_t ctx) noexcept {
  return shortcuts.one_host && (ctx == SHMEM_CTX_DEFAULT || contexts.find(ctx) != nullptr);
}

inline void do_fence(shmem_ctx_t ctx) noexcept {
  if (!completes_at_once(ctx)) [[unlikely]] {
    return fence(ctx);
  }
  std::atomic_thread_fence(std::memory_order_release);
}

inline void do_quiet(shmem_ctx_t ctx) noexcept {
  if (!completes_at_once(ctx) || !Shortcuts::tick()) [[unlikely]] {
    return quiet(ctx);
  }
  full_fence();
}

}  // namespace farside::shmem
