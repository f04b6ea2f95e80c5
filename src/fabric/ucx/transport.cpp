// Frames as UCX's active messages.
#include "fabric/net/transport.hpp"

#include <algorithm>
#include <list>

#include "base/error.hpp"
#include "fabric/ucx/memory.hpp"

namespace farside::fabric::ucx {
namespace {

constexpr unsigned frame_handler = 0;
/// A transport with smaller pieces than this gets frames that UCX has to put together.
constexpr std::size_t smallest_frame_limit = 5 << 10;

class UcxEndpoint;

class UcxTransport final : public Transport {
 public:
  explicit UcxTransport(const TransportSettings& settings);

  [[nodiscard]] ByteSpan address() const noexcept override { return worker_.address(); }
  [[nodiscard]] std::size_t largest_frame() const noexcept override {
    return std::max(worker_.largest_piece(), smallest_frame_limit);
  }
  void set_listener(Listener& listener) noexcept override { listener_ = &listener; }
  std::unique_ptr<Endpoint> connect(int rank, ByteSpan address) noexcept override;
  bool poll() noexcept override;
  [[nodiscard]] bool has_rdma() const noexcept override { return worker_.has_rdma(); }
  std::unique_ptr<Exposure> expose(std::span<std::byte> memory) noexcept override {
    return expose_memory(worker_, memory);
  }
  [[nodiscard]] int descriptor() const noexcept override { return worker_.descriptor(); }
  bool arm() noexcept override { return worker_.ucx().ucp_worker_arm(worker_.handle()) == UCS_OK; }

 private:
  friend class UcxEndpoint;

  static ucs_status_t on_frame(void* transport, const void* body, std::size_t body_size, void* head,
                               std::size_t head_size, const ucp_am_recv_param_t* how);

  Worker worker_;
  Listener* listener_ = nullptr;
  bool in_poll_ = false;
  std::vector<UcxEndpoint*> unopened_;
};

class UcxEndpoint final : public Endpoint {
 public:
  UcxEndpoint(UcxTransport& transport, int rank, ByteSpan address)
      : transport_(transport), ucx_(transport.worker_.ucx()), rank_(rank), address_(address) {}
  UcxEndpoint(const UcxEndpoint&) = delete;
  UcxEndpoint& operator=(const UcxEndpoint&) = delete;
  ~UcxEndpoint() override;

  /// Connects, and sends what has been queued.
  void open() noexcept;
  void send(ByteSpan head, ByteSpan body) noexcept override;
  [[nodiscard]] std::size_t queued() const noexcept override { return queued_; }
  std::unique_ptr<RemoteMemory> attach(ByteSpan key) noexcept override {
    return attach_memory(ucx_, handle_, key, [this](ucs_status_t status) { report(status); });
  }

 private:
  /// The copy of a frame that UCX could not take at once.
  struct Parcel {
    UcxEndpoint* endpoint;
    std::vector<std::byte> bytes;
  };

  bool send_at_once(ByteSpan head, ByteSpan body) noexcept;
  void post(Parcel& parcel) noexcept;
  void finish(Parcel& parcel, ucs_status_t status) noexcept;
  void report(ucs_status_t status) noexcept;

  UcxTransport& transport_;
  const Library& ucx_;
  int rank_;
  ByteSpan address_;
  ucp_ep_h handle_ = nullptr;
  std::list<Parcel> parcels_;
  std::size_t queued_ = 0;
};

UcxTransport::UcxTransport(const TransportSettings& settings) : worker_(settings) {
  ucp_am_handler_param_t handler{};
  handler.field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
                       UCP_AM_HANDLER_PARAM_FIELD_CB | UCP_AM_HANDLER_PARAM_FIELD_ARG;
  handler.id = frame_handler;
  handler.flags = UCP_AM_FLAG_WHOLE_MSG;
  handler.cb = on_frame;
  handler.arg = this;
  worker_.ucx().require(worker_.ucx().ucp_worker_set_am_recv_handler(worker_.handle(), &handler), "take messages");
}

std::unique_ptr<Endpoint> UcxTransport::connect(int rank, ByteSpan address) noexcept {
  auto endpoint = std::make_unique<UcxEndpoint>(*this, rank, address);
  // Inside a handler, UCX is still reading from the connection that a new endpoint would take over.
  if (in_poll_) {
    unopened_.push_back(endpoint.get());
  } else {
    endpoint->open();
  }
  return endpoint;
}

bool UcxTransport::poll() noexcept {
  in_poll_ = true;
  const bool moved = worker_.ucx().ucp_worker_progress(worker_.handle()) != 0;
  in_poll_ = false;
  if (unopened_.empty()) return moved;
  for (UcxEndpoint* endpoint : unopened_) endpoint->open();
  unopened_.clear();
  return true;
}

// UCX puts a message's header behind its data. So the body travels as the header, and the frame arrives in one piece.
ucs_status_t UcxTransport::on_frame(void* transport, const void* body, std::size_t body_size, void* head,
                                    std::size_t head_size, const ucp_am_recv_param_t* how) {
  if ((how->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV) != 0) return UCS_OK;  // no rank sends those
  Listener& listener = *static_cast<UcxTransport*>(transport)->listener_;
  const auto* start = static_cast<const std::byte*>(head);
  if (body_size == 0 || body == start + head_size) {
    listener.arrived({start, head_size + body_size});
  } else {
    std::vector<std::byte> frame(start, start + head_size);
    std::copy_n(static_cast<const std::byte*>(body), body_size, back_inserter(frame));
    listener.arrived(frame);
  }
  return UCS_OK;
}

void UcxEndpoint::open() noexcept {
  ucp_ep_params_t wishes{};
  wishes.field_mask =
      UCP_EP_PARAM_FIELD_REMOTE_ADDRESS | UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE | UCP_EP_PARAM_FIELD_ERR_HANDLER;
  wishes.address = reinterpret_cast<const ucp_address_t*>(address_.data());
  wishes.err_mode = UCP_ERR_HANDLING_MODE_PEER;
  wishes.err_handler = {[](void* self, ucp_ep_h, ucs_status_t why) { static_cast<UcxEndpoint*>(self)->report(why); },
                        this};
  const ucs_status_t status = ucx_.ucp_ep_create(transport_.worker_.handle(), &wishes, &handle_);
  report(status);
  if (status != UCS_OK) return;
  for (auto next = parcels_.begin(); next != parcels_.end();) post(*next++);
}

UcxEndpoint::~UcxEndpoint() {
  if (handle_ == nullptr) return;
  ucp_request_param_t how{};
  how.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS;
  how.flags = UCP_EP_CLOSE_FLAG_FORCE;  // an orderly close would wait for the other end
  void* request = ucx_.ucp_ep_close_nbx(handle_, &how);
  const bool pending = UCS_PTR_IS_PTR(request);
  while ((pending && ucx_.ucp_request_check_status(request) == UCS_INPROGRESS) || !parcels_.empty()) {
    ucx_.ucp_worker_progress(transport_.worker_.handle());
  }
  if (pending) ucx_.ucp_request_free(request);
}

void UcxEndpoint::send(ByteSpan head, ByteSpan body) noexcept {
  if (handle_ != nullptr && parcels_.empty() && send_at_once(head, body)) return;
  Parcel& parcel = parcels_.emplace_back(Parcel{this, {}});
  parcel.bytes.reserve(head.size() + body.size());
  for (const ByteSpan part : {head, body}) parcel.bytes.insert(parcel.bytes.end(), part.begin(), part.end());
  queued_ += parcel.bytes.size();
  if (handle_ != nullptr) post(parcel);
}

bool UcxEndpoint::send_at_once(ByteSpan head, ByteSpan body) noexcept {
  if (body.size() > transport_.worker_.largest_piece()) return false;
  ucp_request_param_t how;  // UCX reads only the fields in the mask
  how.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS | UCP_OP_ATTR_FLAG_FORCE_IMM_CMPL;
  how.flags = UCP_AM_SEND_FLAG_EAGER;
  return ucx_.ucp_am_send_nbx(handle_, frame_handler, body.data(), body.size(), head.data(), head.size(), &how) ==
         nullptr;
}

void UcxEndpoint::post(Parcel& parcel) noexcept {
  ucp_request_param_t how{};
  how.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS | UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA;
  how.flags = UCP_AM_SEND_FLAG_EAGER;
  how.user_data = &parcel;
  how.cb.send = [](void* request, ucs_status_t status, void* sent) {
    UcxEndpoint& self = *static_cast<Parcel*>(sent)->endpoint;
    self.ucx_.ucp_request_free(request);
    self.finish(*static_cast<Parcel*>(sent), status);
  };
  void* request =
      ucx_.ucp_am_send_nbx(handle_, frame_handler, nullptr, 0, parcel.bytes.data(), parcel.bytes.size(), &how);
  if (!UCS_PTR_IS_PTR(request)) finish(parcel, UCS_PTR_STATUS(request));
}

void UcxEndpoint::finish(Parcel& parcel, ucs_status_t status) noexcept {
  queued_ -= parcel.bytes.size();
  parcels_.erase(std::find_if(parcels_.begin(), parcels_.end(), [&](const Parcel& each) { return &each == &parcel; }));
  report(status);
}

void UcxEndpoint::report(ucs_status_t status) noexcept {
  if (status != UCS_OK) transport_.listener_->lost(rank_, ucx_.ucs_status_string(status));
}

}  // namespace
}  // namespace farside::fabric::ucx

extern "C" [[gnu::visibility("default")]] farside::fabric::Transport* farside_open_transport(
    const farside::fabric::TransportSettings& settings, std::string& trouble) noexcept {
  try {
    return new farside::fabric::ucx::UcxTransport(settings);
  } catch (const std::exception& error) {
    trouble = error.what();
    return nullptr;
  }
}
