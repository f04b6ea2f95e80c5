#include "fabric/promotion/mirror.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <bit>

#include "fabric/memory_file.hpp"

namespace farside::fabric {

Mirror::~Mirror() {
  for (const Mapping& mapping : mappings_) {
    if (mapping.here != nullptr) munmap(mapping.here, mapping.pages.size());
  }
}

const Mirror::Mapping* Mirror::find(Addresses wanted, Addresses memory) noexcept {
  for (std::uint64_t rest = table_.slots_in_use.load(std::memory_order_relaxed); rest != 0; rest &= rest - 1) {
    const auto slot = static_cast<std::size_t>(std::countr_zero(rest));
    const PromotionTable::Slot& promoted = table_.slots[slot];
    const Serial serial = promoted.serial.load();
    if (serial == 0 || !promoted.pages.overlaps(wanted) || !memory.contains(promoted.pages)) continue;
    if (mappings_[slot].serial.load(std::memory_order_acquire) == serial || map(slot, serial)) return &mappings_[slot];
  }
  return nullptr;
}

bool Mirror::map(std::size_t slot, Serial serial) noexcept {
  const std::scoped_lock lock(mutex_);
  Mapping& mapping = mappings_[slot];
  if (mapping.serial.load(std::memory_order_relaxed) == serial) return true;

  const PromotionTable::Slot& promoted = table_.slots[slot];
  const Descriptor file = open_descriptor_of(owner_, promoted.file, O_RDWR);
  void* here = mmap(nullptr, promoted.pages.size(), PROT_READ | PROT_WRITE, MAP_SHARED, file.number(),
                    static_cast<off_t>(offset_in_file(promoted.pages)));
  if (here == MAP_FAILED) return false;
  madvise(here, promoted.pages.size(), MADV_DONTFORK);

  // The slot's last promotion ended before this one began, so no visit uses its mapping.
  if (mapping.here != nullptr) munmap(mapping.here, mapping.pages.size());
  mapping.pages = promoted.pages;
  mapping.here = static_cast<std::byte*>(here);
  mapping.serial.store(serial, std::memory_order_release);
  return true;
}

}  // namespace farside::fabric
