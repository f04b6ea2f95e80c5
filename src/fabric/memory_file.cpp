#include "fabric/memory_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <array>

#include "base/error.hpp"

namespace farside::fabric {
namespace {

std::string path_of(pid_t process, int number) { return compose("/proc/{}/fd/{}", {process, number}); }

}  // namespace

Descriptor create_memory_file(const std::string& label) {
  Descriptor file(memfd_create(label.c_str(), MFD_CLOEXEC));
  if (!file.valid()) fail_with_errno(Fault::no_memory, "cannot create shared memory");
  return file;
}

void grow_memory_file(const Descriptor& file, std::uint64_t length, std::size_t wanted) {
  // Past this limit the kernel would not refuse, but kill.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && length > limit.rlim_cur) {
    fail(Fault::no_memory, "{} bytes of shared memory need a file size limit (ulimit -f) of {} bytes, not {}", wanted,
         length, limit.rlim_cur);
  }
  if (ftruncate(file.number(), static_cast<off_t>(length)) != 0) {
    fail_with_errno(Fault::no_memory, compose("cannot grow shared memory by {} bytes", {wanted}));
  }
}

bool is_memory_file_of(pid_t process, int number, const std::string& label) {
  std::array<char, 64> name{};
  return readlink(path_of(process, number).c_str(), name.data(), name.size() - 1) > 0 &&
         std::string_view(name.data()).starts_with("/memfd:" + label);
}

Descriptor open_descriptor_of(pid_t process, int number, int flags) {
  return Descriptor(open(path_of(process, number).c_str(), flags | O_CLOEXEC));
}

}  // namespace farside::fabric
