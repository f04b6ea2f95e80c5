#include "rma/lock_order.hpp"

#include <algorithm>

#include "rma/outbox.hpp"

namespace farside::rma {

void LockOrder::note_request(const Target& far) {
  const auto guard = fabric_.lock();
  requests_.push_back({std::this_thread::get_id(), &far});
  any_requests_.store(true, std::memory_order_relaxed);
}

void LockOrder::forget(const Target& far) noexcept {
  const auto guard = fabric_.lock();
  std::erase_if(requests_, [&](const Request& request) { return request.target == &far; });
  any_requests_.store(!requests_.empty(), std::memory_order_relaxed);
}

void LockOrder::await_own_request() {
  const auto is_own = [](const Request& request) { return request.thread == std::this_thread::get_id(); };
  fabric_.wait_until([&] {
    const auto guard = fabric_.lock();
    const auto own = std::find_if(requests_.begin(), requests_.end(), is_own);
    if (own == requests_.end()) return true;
    if (const Flight& flight = *own->target->flight; flight.awaits_grant) {
      flight.outbox.peer().push();  // the request may still be waiting for operations to join it
      return false;
    }
    requests_.erase(own);
    any_requests_.store(!requests_.empty(), std::memory_order_relaxed);
    return true;
  });
}

}  // namespace farside::rma
