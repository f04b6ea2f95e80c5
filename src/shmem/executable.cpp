#include "shmem/executable.hpp"

#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <string>

#include "base/error.hpp"
#include "base/signal_block.hpp"
#include "fabric/heap.hpp"

namespace farside::shmem {
namespace {

std::size_t page_size() noexcept { return static_cast<std::size_t>(getpagesize()); }

std::byte* page_below(std::byte* address) noexcept {
  return address - reinterpret_cast<std::uintptr_t>(address) % page_size();
}

std::byte* page_above(std::byte* address) noexcept { return page_below(address + page_size() - 1); }

struct Shared {
  std::span<std::byte> pages;
  std::byte* in_heap;
  off_t in_file;
  void* snapshot = MAP_FAILED;  // during a fork
};

/// Never destroyed, since a fork may come during exit.
struct SharedList {
  std::mutex forking;
  std::vector<Shared> all;
};

SharedList& shared_list() {
  static SharedList& list = *new SharedList;
  return list;
}

/// Reads only the file's data: reading a hole through a shared mapping would fill it.
void* take_snapshot(const Shared& shared) noexcept {
  const int file = fabric::Heap::of_process().descriptor();
  void* copy =
      mmap(nullptr, shared.pages.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (copy == MAP_FAILED) return copy;
  const off_t end = shared.in_file + std::ssize(shared.pages);
  for (off_t at = shared.in_file; (at = lseek(file, at, SEEK_DATA)) >= 0 && at < end;) {
    const auto size = static_cast<std::size_t>(std::min(lseek(file, at, SEEK_HOLE), end) - at);
    const ssize_t done = pread(file, static_cast<std::byte*>(copy) + (at - shared.in_file), size, at);
    if (done <= 0) {
      munmap(copy, shared.pages.size());
      return MAP_FAILED;
    }
    at += done;
  }
  return copy;
}

/// The copy is taken before the fork, or the child would see what its parent writes afterwards.
void before_fork() noexcept {
  shared_list().forking.lock();
  for (Shared& shared : shared_list().all) shared.snapshot = take_snapshot(shared);
}

void after_fork_in_parent() noexcept {
  for (const Shared& shared : shared_list().all) {
    if (shared.snapshot != MAP_FAILED) munmap(shared.snapshot, shared.pages.size());
  }
  shared_list().forking.unlock();
}

void after_fork_in_child() noexcept {
  for (const Shared& shared : shared_list().all) {
    const std::size_t size = shared.pages.size();
    // Not libc's mremap: UCX replaces it with one that drops the last argument.
    if (shared.snapshot == MAP_FAILED ||
        syscall(SYS_mremap, shared.snapshot, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, shared.pages.data()) == -1) {
      die("there is no memory for a forked child's copy of the global variables");
    }
  }
  shared_list().all.clear();
  shared_list().forking.unlock();
}

/// Skipping zeros keeps an untouched array from taking memory. A sanitizer's red zones lie among the variables, so
/// this must not become a call of memcpy either.
[[gnu::no_sanitize("address", "thread")]] void copy_onto_zeros(std::byte* to, const std::byte* from, std::size_t size) {
  using Word [[gnu::may_alias]] = std::uint64_t;
  for (std::size_t at = 0; at < size; at += sizeof(Word)) {
    if (const Word word = *reinterpret_cast<const Word*>(from + at); word != 0)
      *reinterpret_cast<Word*>(to + at) = word;
  }
}

/// Throws an Error if the heap has no room.
Shared move_into_heap(std::span<std::byte> pages) {
  fabric::Heap& heap = fabric::Heap::of_process();
  std::byte* room = page_above(heap.allocate(pages.size() + page_size()));
  if (!discard_pages({room, pages.size()})) std::fill_n(room, pages.size(), std::byte{});
  const auto in_file = static_cast<off_t>(heap.view().offset_of(room).value_or(0));

  const SignalBlock signals;  // what a handler wrote between the copy and the mapping would be lost
  copy_onto_zeros(room, pages.data(), pages.size());
  if (mmap(pages.data(), pages.size(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, heap.descriptor(), in_file) ==
      MAP_FAILED) {
    die("cannot map shared memory over the global variables");  // the old pages may be gone
  }
  return {pages, room, in_file};
}

}  // namespace

Executable Executable::survey() {
  dl_phdr_info program{};
  const auto take_first = [](dl_phdr_info* object, std::size_t, void* result) {
    *static_cast<dl_phdr_info*>(result) = *object;
    return 1;
  };
  dl_iterate_phdr(take_first, &program);
  const std::span headers(program.dlpi_phdr, program.dlpi_phnum);
  const auto memory_of = [&](const ElfW(Phdr) & header) {
    return std::span(reinterpret_cast<std::byte*>(program.dlpi_addr + header.p_vaddr), header.p_memsz);
  };

  std::span<std::byte> relro;
  std::string identity(reinterpret_cast<const char*>(headers.data()), headers.size_bytes());
  for (const auto& header : headers) {
    if (header.p_type == PT_GNU_RELRO) relro = memory_of(header);
    // The build ID is among the notes.
    if (header.p_type == PT_NOTE) identity.append(reinterpret_cast<char*>(memory_of(header).data()), header.p_memsz);
  }

  Executable executable{{}, {}, std::hash<std::string>()(identity)};
  for (const auto& header : headers) {
    if (header.p_type != PT_LOAD) continue;
    const std::span<std::byte> memory = memory_of(header);
    std::size_t read_only = (header.p_flags & PF_W) != 0 ? 0 : memory.size();
    if (relro.data() < memory.data() + memory.size() && memory.data() < relro.data() + relro.size()) {
      read_only = std::min(static_cast<std::size_t>(relro.data() + relro.size() - memory.data()), memory.size());
    }
    if (read_only > 0) executable.constants.push_back(memory.first(read_only));
    if (read_only < memory.size()) executable.variables.push_back(memory.subspan(read_only));
  }
  return executable;
}

std::byte* share_variables(std::span<std::byte> variables, bool safe) {
  const std::span pages(page_below(variables.data()), page_above(variables.data() + variables.size()));
  std::vector<Shared>& all = shared_list().all;
  auto shared =
      std::find_if(all.begin(), all.end(), [&](const Shared& one) { return one.pages.data() == pages.data(); });
  if (shared == all.end()) {
    if (!safe) return variables.data();
    try {
      shared = all.insert(all.end(), move_into_heap(pages));
    } catch (const Error&) {
      return variables.data();
    }
    if (all.size() == 1) pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
  }
  return shared->in_heap + (variables.data() - pages.data());
}

bool discard_pages(std::span<std::byte> memory) noexcept {
  std::byte* first = page_above(memory.data());
  std::byte* end = page_below(memory.data() + memory.size());
  return first >= end || madvise(first, static_cast<std::size_t>(end - first), MADV_REMOVE) == 0;
}

}  // namespace farside::shmem
