#include "mpi/payload.hpp"

#include <bit>
#include <cstdlib>
#include <mutex>

#include "base/spin_lock.hpp"
#include "layout/form.hpp"
#include "layout/transfer.hpp"

namespace farside::mpi {
namespace {

using layout::Bytes;

constexpr Bytes largest_message = Bytes{64} << 20;
constexpr Bytes longest_run = 128;
constexpr std::int64_t fewest_runs = 8;
constexpr std::size_t most_staged = std::size_t{256} << 20;
constexpr std::size_t most_idle = std::size_t{32} << 20;

/// Staging adds a copy. It pays where the host spends more on each run than that copy costs.
bool worth_staging(const layout::Array& array) {
  if (array.dense() || array.size() == 0 || array.size() > largest_message) return false;
  const std::int64_t runs_in_item = layout::summary_of(*array.item).runs;
  return runs_in_item * array.count >= fewest_runs && array.item->size() <= longest_run * runs_in_item;
}

/// Buffers whose sizes are powers of two. An idle one holds the address of the next of its size.
class Pool {
 public:
  static constexpr unsigned smallest_class = 8;

  std::byte* take(unsigned size_class) noexcept {
    const std::size_t size = std::size_t{1} << size_class;
    {
      const std::lock_guard lock(lock_);
      if (staged_ + size > most_staged) return nullptr;
      staged_ += size;
      if (Idle* idle = idle_[size_class]) {
        idle_[size_class] = idle->next;
        idle_bytes_ -= size;
        return reinterpret_cast<std::byte*>(idle);
      }
    }
    auto* fresh = static_cast<std::byte*>(std::aligned_alloc(cache_line, size));
    if (fresh == nullptr) give_back(nullptr, size_class);
    return fresh;
  }

  void give_back(std::byte* buffer, unsigned size_class) noexcept {
    const std::size_t size = std::size_t{1} << size_class;
    {
      const std::lock_guard lock(lock_);
      staged_ -= size;
      if (buffer != nullptr && idle_bytes_ + size <= most_idle) {
        idle_[size_class] = new (buffer) Idle{idle_[size_class]};
        idle_bytes_ += size;
        return;
      }
    }
    std::free(buffer);
  }

 private:
  struct Idle {
    Idle* next;
  };

  SpinLock lock_;
  std::array<Idle*, std::bit_width(std::size_t{largest_message})> idle_{};
  std::size_t staged_ = 0;
  std::size_t idle_bytes_ = 0;
};

constinit Pool pool;

}  // namespace

StagingBuffer::StagingBuffer(std::size_t size) noexcept
    : size_class_(std::max<unsigned>(std::bit_width(size - 1), Pool::smallest_class)) {
  data_ = pool.take(size_class_);
}

StagingBuffer::~StagingBuffer() {
  if (data_ != nullptr) pool.give_back(data_, size_class_);
}

Payload::Payload(const void* buffer, MPI_Count count, MPI_Datatype type)
    : user_buffer_(static_cast<std::byte*>(const_cast<void*>(buffer))), count_(count), type_(type) {
  if (!may_be_staged(type)) return;
  try {
    const Datatype& datatype = find_datatype(type);
    if (static_cast<std::uint64_t>(count) >= datatype.count_limit) return;
    const layout::Array array = datatype.array(count);
    if (!worth_staging(array) || (buffer == nullptr && datatype.layout.lowest() == 0)) return;
    item_ = datatype.layout;
    stride_ = array.stride;
    staging_ = StagingBuffer(array.size());
  } catch (const Error&) {
    return;  // The host will say what is wrong with the datatype.
  }
}

void Payload::pack() const noexcept {
  if (staged()) layout::pack({user_buffer_, array()}, 0, {staging_.data(), static_cast<std::size_t>(count())});
}

void Payload::unpack(int code, const MPI_Status& status) const noexcept {
  // Open MPI delivers what fits of a message that is too long. MPICH may deliver nothing, and leaves no valid count.
  if (!staged() || (code != MPI_SUCCESS && !(open_mpi_family && code == MPI_ERR_TRUNCATE))) return;
  int cancelled = 0;
  int received = 0;
  HOST(Test_cancelled)(&status, &cancelled);
  if (cancelled != 0) return;
  HOST(Get_count)(&status, MPI_BYTE, &received);
  const auto size = static_cast<std::size_t>(std::clamp<Bytes>(received, 0, count()));
  layout::unpack({staging_.data(), size}, {user_buffer_, array()}, 0);
}

}  // namespace farside::mpi
