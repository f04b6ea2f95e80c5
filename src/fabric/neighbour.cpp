#include "fabric/neighbour.hpp"

#include <fcntl.h>

#include <cerrno>
#include <system_error>

#include "base/error.hpp"
#include "fabric/memory_file.hpp"

namespace farside::fabric {

Neighbour::Neighbour(const Address& address, Mailbox& own)
    : address_(address),
      heap_(attach()),
      mailbox_(&heap_->object_at<Mailbox>(address.mailbox)),
      visits_(own.visits),
      mirror_(address.process, mailbox_->promotions) {
  std::byte probe{};
  const iovec there{reinterpret_cast<void*>(address.readable_address), 1};
  single_copy_ = read(visit(), {&probe, 1}, {&there, 1});
  if (!single_copy_) own.reads_all = false;
}

HeapView* Neighbour::attach() {
  if (address_.token == Heap::of_process().token()) return &Heap::of_process().view();
  if (!Heap::is_at(address_.process, address_.heap, address_.token)) {
    fail(Fault::no_memory, "the shared memory of process {} is not visible", address_.process);
  }
  return &attached_heap_.emplace(address_.process, address_.heap);
}

void Neighbour::alert() {
  full_fence();
  if (polling() || mailbox_->rung.load(std::memory_order_relaxed) || mailbox_->rung.exchange(true)) return;
  // Opened for reading too, so that a write after the process has ended raises no SIGPIPE.
  std::call_once(bell_opened_, [&] {
    bell_ = open_descriptor_of(address_.process, address_.bell, O_RDWR | O_NONBLOCK);
    if (!bell_.valid() && errno != ENOENT) {
      die(compose("cannot wake process {}: {}", {address_.process, std::generic_category().message(errno)}));
    }
  });
  [[maybe_unused]] const ssize_t written = ::write(bell_.number(), "", 1);  // a full pipe wakes it just as well
}

bool Neighbour::read(const Visit& /*visit*/, std::span<std::byte> here, std::span<const iovec> there) noexcept {
  return copy(process_vm_readv, {here.data(), here.size()}, there);
}

bool Neighbour::write(const Visit& /*visit*/, std::span<const std::byte> here, std::span<const iovec> there) noexcept {
  return copy(process_vm_writev, {const_cast<std::byte*>(here.data()), here.size()}, there);
}

bool Neighbour::copy(decltype(&process_vm_readv) call, iovec here, std::span<const iovec> there) noexcept {
  const ssize_t copied = call(address_.process, &here, 1, there.data(), there.size(), 0);
  if (copied < 0 && (errno == EPERM || errno == ENOSYS)) single_copy_.store(false, std::memory_order_relaxed);
  return copied == static_cast<ssize_t>(here.iov_len);
}

}  // namespace farside::fabric
