#include "fabric/ucx/memory.hpp"

namespace farside::fabric::ucx {
namespace {

class UcxExposure final : public Exposure {
 public:
  UcxExposure(const Worker& worker, ucp_mem_h memory) : worker_(worker), memory_(memory) {
    void* packed = nullptr;
    std::size_t length = 0;
    if (worker.ucx().ucp_rkey_pack(worker.context(), memory, &packed, &length) != UCS_OK) return;
    key_.assign(static_cast<std::byte*>(packed), static_cast<std::byte*>(packed) + length);
    worker.ucx().ucp_rkey_buffer_release(packed);
  }
  UcxExposure(const UcxExposure&) = delete;
  UcxExposure& operator=(const UcxExposure&) = delete;
  ~UcxExposure() override { worker_.ucx().ucp_mem_unmap(worker_.context(), memory_); }

  [[nodiscard]] ByteSpan key() const noexcept override { return key_; }

 private:
  const Worker& worker_;
  ucp_mem_h memory_;
  std::vector<std::byte> key_;
};

class UcxRemoteMemory final : public RemoteMemory {
 public:
  UcxRemoteMemory(const Library& ucx, ucp_ep_h owner, ucp_rkey_h key, std::function<void(ucs_status_t)> report)
      : ucx_(ucx), owner_(owner), key_(key), report_(std::move(report)) {}
  UcxRemoteMemory(const UcxRemoteMemory&) = delete;
  UcxRemoteMemory& operator=(const UcxRemoteMemory&) = delete;
  ~UcxRemoteMemory() override { ucx_.ucp_rkey_destroy(key_); }

  void put(ByteSpan from, std::uint64_t address, Done done) noexcept override {
    const ucp_request_param_t plainly{};
    void* request = ucx_.ucp_put_nbx(owner_, from.data(), from.size(), address, key_, &plainly);
    if (UCS_PTR_IS_ERR(request)) return report_(UCS_PTR_STATUS(request));
    if (request != nullptr) ucx_.ucp_request_free(request);  // the flush covers it
    follow(std::move(done), [&](const ucp_request_param_t* how) { return ucx_.ucp_ep_flush_nbx(owner_, how); });
  }

  void get(std::span<std::byte> into, std::uint64_t address, Done done) noexcept override {
    follow(std::move(done), [&](const ucp_request_param_t* how) {
      return ucx_.ucp_get_nbx(owner_, into.data(), into.size(), address, key_, how);
    });
  }

 private:
  struct Pending {
    UcxRemoteMemory& memory;
    Done done;
  };

  template <class Start>
  void follow(Done done, Start start) noexcept {
    ucp_request_param_t how{};
    how.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA;
    how.cb.send = finish;
    how.user_data = std::make_unique<Pending>(Pending{*this, std::move(done)}).release();
    void* request = start(&how);
    if (!UCS_PTR_IS_PTR(request)) finish(nullptr, UCS_PTR_STATUS(request), how.user_data);
  }

  static void finish(void* request, ucs_status_t status, void* transfer) noexcept {
    const std::unique_ptr<Pending> pending(static_cast<Pending*>(transfer));
    if (request != nullptr) pending->memory.ucx_.ucp_request_free(request);
    status == UCS_OK ? pending->done() : pending->memory.report_(status);
  }

  const Library& ucx_;
  ucp_ep_h owner_;
  ucp_rkey_h key_;
  std::function<void(ucs_status_t)> report_;
};

}  // namespace

std::unique_ptr<Exposure> expose_memory(const Worker& worker, std::span<std::byte> memory) {
  ucp_mem_map_params_t where{};
  where.field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH;
  where.address = memory.data();
  where.length = memory.size();
  ucp_mem_h mapped = nullptr;
  if (worker.ucx().ucp_mem_map(worker.context(), &where, &mapped) != UCS_OK) return nullptr;
  return std::make_unique<UcxExposure>(worker, mapped);
}

std::unique_ptr<RemoteMemory> attach_memory(const Library& ucx, ucp_ep_h owner, ByteSpan key,
                                            std::function<void(ucs_status_t)> report) {
  const std::vector<std::byte> aligned(key.begin(), key.end());
  ucp_rkey_h unpacked = nullptr;
  if (owner == nullptr || ucx.ucp_ep_rkey_unpack(owner, aligned.data(), &unpacked) != UCS_OK) return nullptr;
  return std::make_unique<UcxRemoteMemory>(ucx, owner, unpacked, std::move(report));
}

}  // namespace farside::fabric::ucx
