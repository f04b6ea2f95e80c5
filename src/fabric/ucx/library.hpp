// UCX, loaded and never linked. All its versions share one soname, so a copy that came in with Farside would replace
// the one that the host MPI was built for.
#pragma once

#include <ucp/api/ucp.h>

#include <string_view>

namespace farside::fabric::ucx {

#define FARSIDE_UCX_FUNCTIONS(EACH)    \
  EACH(ucp_am_send_nbx)                \
  EACH(ucp_cleanup)                    \
  EACH(ucp_config_modify)              \
  EACH(ucp_config_read)                \
  EACH(ucp_config_release)             \
  EACH(ucp_context_print_info)         \
  EACH(ucp_ep_close_nbx)               \
  EACH(ucp_ep_create)                  \
  EACH(ucp_ep_flush_nbx)               \
  EACH(ucp_ep_rkey_unpack)             \
  EACH(ucp_get_nbx)                    \
  EACH(ucp_get_version)                \
  EACH(ucp_init_version)               \
  EACH(ucp_mem_map)                    \
  EACH(ucp_mem_unmap)                  \
  EACH(ucp_put_nbx)                    \
  EACH(ucp_request_check_status)       \
  EACH(ucp_request_free)               \
  EACH(ucp_rkey_buffer_release)        \
  EACH(ucp_rkey_destroy)               \
  EACH(ucp_rkey_pack)                  \
  EACH(ucp_worker_arm)                 \
  EACH(ucp_worker_create)              \
  EACH(ucp_worker_destroy)             \
  EACH(ucp_worker_get_efd)             \
  EACH(ucp_worker_progress)            \
  EACH(ucp_worker_query)               \
  EACH(ucp_worker_release_address)     \
  EACH(ucp_worker_set_am_recv_handler) \
  EACH(ucs_status_string)

struct Library {
  static constexpr unsigned oldest_minor_version = 13;

  /// Takes the copy that the process has, or else loads one. Throws an Error.
  Library();

  /// Throws an Error unless the status is UCS_OK.
  void require(ucs_status_t status, std::string_view what) const;

  unsigned minor_version = 0;
#define FARSIDE_UCX_MEMBER(name) decltype(&::name) name = nullptr;  // NOLINT(bugprone-macro-parentheses)
  FARSIDE_UCX_FUNCTIONS(FARSIDE_UCX_MEMBER)
#undef FARSIDE_UCX_MEMBER
};

}  // namespace farside::fabric::ucx
