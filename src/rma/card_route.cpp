#include "rma/card_route.hpp"

namespace farside::rma {
namespace {

constexpr Bytes smallest_put = Bytes{8} << 10;

}  // namespace

bool CardRoute::suits(const Operation& operation) noexcept {
  if (!operation.target.dense()) return false;
  if (operation.kind == packet::Kind::get) return operation.result.array.dense();
  return operation.kind == packet::Kind::put && operation.size >= smallest_put && operation.origin.array.dense();
}

void CardRoute::open(fabric::RemoteMemory* memory, Bytes address) noexcept {
  key_ = Key::answered;
  memory_ = memory;
  address_ = address;
}

void CardRoute::start(const Operation& operation) {
  Completion* completion = operation.completion;
  const auto count = [this, completion](int change) {
    under_way_ += change;
    if (completion != nullptr) completion->add(change);
  };
  count(1);
  const auto done = [count] { count(-1); };
  const auto there = static_cast<std::uint64_t>(address_ + operation.start + operation.target.lowest());
  const auto size = static_cast<std::size_t>(operation.size);
  if (operation.kind == packet::Kind::put) {
    memory_->put({operation.origin.first_byte(), size}, there, done);
  } else {
    memory_->get({operation.result.first_byte(), size}, there, done);
  }
}

}  // namespace farside::rma
