#include "fabric/machine.hpp"

#include <fcntl.h>
#include <sched.h>

#include <algorithm>
#include <memory>
#include <string>

#include "base/error.hpp"

namespace farside::fabric {
namespace {

/// Whether the processes outnumber the cores that they may run on.
bool outnumber_cores(std::span<const pid_t> processes) {
  cpu_set_t all;
  CPU_ZERO(&all);
  for (const pid_t process : processes) {
    cpu_set_t allowed;
    if (sched_getaffinity(process, sizeof allowed, &allowed) == 0) CPU_OR(&all, &all, &allowed);
  }
  return std::ssize(processes) > CPU_COUNT(&all);
}

}  // namespace

Machine::Machine(Host& host, const Options& options) : neighbours_(static_cast<std::size_t>(host.size())) {
  placement_.self = host.rank();
  const int machine = host.first_rank_on_machine();
  const std::vector<int> machines = host.gather_from(host.size(), machine);

  Address mine{};
  std::string trouble = "another rank could not set up its shared memory";
  try {
    mine = open_mailbox(machine, static_cast<int>(std::count(machines.begin(), machines.end(), machine)));
  } catch (const Error& error) {
    trouble = error.what();
  }
  const std::vector<Address> addresses = host.gather_from(host.size(), mine);
  if (std::any_of(addresses.begin(), addresses.end(), [](const Address& each) { return each.process == 0; })) {
    fail(Fault::no_memory, "{}", trouble);
  }
  place(host, addresses, attach(addresses), options);
}

Address Machine::open_mailbox(int machine, int slots) {
  std::array<int, 2> pipe_ends{};
  if (pipe2(pipe_ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) fail_with_errno(Fault::no_memory, "cannot open a pipe");
  bell_ = Descriptor(pipe_ends[0]);
  bell_pull_ = Descriptor(pipe_ends[1]);  // kept open, or the bell would read as hung up

  heap_ = &Heap::of_process();
  mailbox_ = Block(*heap_, sizeof(Mailbox) + static_cast<std::size_t>(slots) * sizeof(Offset));
  auto* mailbox = new (mailbox_.data()) Mailbox;
  std::uninitialized_value_construct_n(mailbox->ring_slots(), slots);

  const Address address{.process = getpid(),
                        .heap = heap_->descriptor(),
                        .bell = bell_.number(),
                        .machine = machine,
                        .mailbox = mailbox_.offset(),
                        .token = heap_->token(),
                        .readable_address = reinterpret_cast<std::uintptr_t>(mailbox)};
  neighbours_[placement_.self] = std::make_unique<Neighbour>(address, *mailbox);
  self_ = neighbour(placement_.self);
  return address;
}

bool Machine::attach(std::span<const Address> addresses) {
  std::vector<pid_t> processes;
  try {
    for (int rank = 0; rank < std::ssize(addresses); ++rank) {
      if (addresses[rank].machine != addresses[placement_.self].machine) continue;
      if (rank != placement_.self) neighbours_[rank] = std::make_unique<Neighbour>(addresses[rank], self_->mailbox());
      processes.push_back(addresses[rank].process);
    }
  } catch (const Error&) {
    return false;
  }
  crowded_ = outnumber_cores(processes);
  return true;
}

void Machine::place(Host& host, std::span<const Address> addresses, bool attached, const Options& options) {
  struct Report {
    int attached;
    int ranks_per_host;
  };
  const int ranks = host.size();
  const std::vector<Report> reports = host.gather_from(ranks, Report{attached ? 1 : 0, options.ranks_per_host});

  // Where one rank can't attach another, all of that machine's ranks count as machines of their own.
  std::vector<bool> broken(addresses.size());
  int ranks_per_host = 0;  // agreed, since a launcher may pass a variable to some ranks only
  for (int rank = 0; rank < ranks; ++rank) {
    if (reports[rank].attached == 0) broken[addresses[rank].machine] = true;
    ranks_per_host = std::max(ranks_per_host, reports[rank].ranks_per_host);
  }

  std::vector<int> seen(addresses.size());
  std::vector<int> open_host(addresses.size());
  for (int rank = 0; rank < ranks; ++rank) {
    const int machine = broken[addresses[rank].machine] ? rank : addresses[rank].machine;
    const int index = seen[machine]++;
    if (index == 0 || (ranks_per_host > 0 && index % ranks_per_host == 0)) open_host[machine] = rank;
    placement_.machine.push_back(machine);
    placement_.host.push_back(open_host[machine]);
  }
  for (int rank = 0; rank < ranks; ++rank) {
    if (placement_.machine[rank] != placement_.machine[placement_.self]) neighbours_[rank].reset();
    if (placement_.host[rank] == placement_.host[placement_.self]) ++host_size_;
  }
}

}  // namespace farside::fabric
