// Start-up and shutdown.
#include "mpi/process.hpp"

#include <cstdio>
#include <cstdlib>
#include <optional>

#include "base/error.hpp"
#include "base/options.hpp"
#include "base/text_file.hpp"
#include "layout/recorder.hpp"
#include "mpi/checking.hpp"
#include "mpi/communicators.hpp"
#include "mpi/datatypes.hpp"
#include "mpi/gpu.hpp"
#include "mpi/host_exit.hpp"
#include "mpi/memory.hpp"
#include "mpi/promotion.hpp"
#include "mpi/request_pool.hpp"
#include "mpi/staging.hpp"
#include "mpi/windows.hpp"
#include "mpi/world.hpp"
#include "runtime/job.hpp"

namespace farside::mpi {
namespace {

// Plain pointers: a static destructor would pull these from under a program that finalises in an exit handler.
constinit World* the_world = nullptr;
constinit runtime::Job* the_job = nullptr;
constinit fabric::Threads* threads_after_start = nullptr;
constinit layout::Recorder* the_recorder = nullptr;

bool host_buffers_declared() {
  const char* value = find_setting("FARSIDE_HOST_BUFFERS");
  return value != nullptr && std::string_view(value) != "0";
}

const char* layouts_path() { return find_setting("FARSIDE_SAVE_LAYOUTS"); }

/// The job goes on, since the program may yet make the folder.
void warn_of_unwritable_outputs() {
  for (const char* path : {report_path(), layouts_path()}) {
    try {
      if (path != nullptr && std::string_view(path) != "-") require_writable(path);
    } catch (const Error& error) {
      tell_user(compose("{}; unless that changes before MPI_Finalize, the file will be lost", {error.what()}));
    }
  }
}

/// What each rank brings to the decisions that all must take alike.
struct Circumstances {
  bool gpu_buffers;
  bool report;
  bool layouts;
  bool threaded;
};
constinit Circumstances agreed{};

void agree() {
  const bool writes_files = !was_spawned();  // It may inherit the settings, and would overwrite its parent's files.
  const Circumstances mine{!host_buffers_declared() && may_pass_gpu_buffers(), writes_files && report_path() != nullptr,
                           writes_files && layouts_path() != nullptr, world().threaded()};
  const std::vector<Circumstances> all = world().gather_from(world().size(), mine);
  agreed.gpu_buffers = std::any_of(all.begin(), all.end(), [](Circumstances rank) { return rank.gpu_buffers; });
  agreed.threaded = std::any_of(all.begin(), all.end(), [](Circumstances rank) { return rank.threaded; });
  agreed.report = all.front().report;
  agreed.layouts = all.front().layouts;
  if (agreed.layouts) record_layouts(*(the_recorder = new layout::Recorder));
}

/// A file that cannot be written is no reason to fail a job that is done.
void save(const char* path, const std::string& text) {
  try {
    write_text_file(path, text);
  } catch (const Error& error) {
    tell_user(error.what());
  }
}

void write_report() {
  const std::vector<std::string> counts = world().gather_texts(export_counts());
  const char* path = report_path();
  if (counts.empty() || path == nullptr) return;
  if (std::string_view(path) == "-") {
    std::fputs(report_as_table(counts).c_str(), stdout);
    std::fflush(stdout);
    return;
  }
  save(path, report_as_json(counts));
}

void write_layouts() {
  const std::vector<std::string> records = world().gather_texts(the_recorder->exported());
  if (!records.empty()) save(layouts_path(), layout::Recorder::file_of(records));
}

void stop() {
  stop_checking();
  if (agreed.report) write_report();
  if (agreed.layouts) write_layouts();
  if (the_job != nullptr) the_job->finish();
  close_request_pool();
  const bool staging_idle = close_staging();
  const bool memory_in_use = close_windows() + allocations_in_use() > 0 || !staging_idle;
  forget_communicators();
  forget_datatypes();
  process = {};
  if (!memory_in_use) delete std::exchange(the_world, nullptr);
  if (the_job != nullptr) the_job->fabric().take_leave();
  // With other MPIs, memory that the program never freed stays readable after MPI_Finalize.
  if (!memory_in_use) delete std::exchange(the_job, nullptr);
}

/// MPI_Finalize first deletes the attributes of MPI_COMM_SELF, the oldest last. So Farside stops after the program's
/// own callbacks, which may still use it, and while the host is whole.
void stop_at_finalize() {
  const auto never_copy = [](MPI_Comm, int, void*, void*, void*, int* copied) {
    *copied = 0;
    return MPI_SUCCESS;
  };
  const auto on_delete = [](MPI_Comm, int, void*, void*) {
    try {
      stop();
    } catch (const std::exception& error) {
      die(compose("MPI_Finalize: {}", {error.what()}));
    }
    return MPI_SUCCESS;
  };
  int key = MPI_KEYVAL_INVALID;
  expect_success(HOST(Comm_create_keyval)(never_copy, on_delete, &key, nullptr), "make an attribute");
  expect_success(HOST(Comm_set_attr)(MPI_COMM_SELF, key, nullptr), "set an attribute");
  HOST(Comm_free_keyval)(&key);
}

void start() {
  the_world = new World;
  stop_at_finalize();
  agree();
  if (world().rank() == 0 && (agreed.report || agreed.layouts)) warn_of_unwritable_outputs();
  if (agreed.gpu_buffers) {
    process.why_forwarding = "buffers may be in GPU memory";
    if (world().rank() != 0) return;
    return tell_user(
        "this MPI is GPU-aware and a GPU is visible, so every MPI call goes to it; "
        "give --host-buffers if no buffer is in GPU memory");
  }
  process.threaded = world().threaded();
  process.threaded_anywhere = agreed.threaded;
  process.job = &require_job();
  track_predefined_communicators();
  open_staging();
  start_checking();
}

}  // namespace

int start_with(const std::function<int()>& start_host) {
  const bool single_threaded = fabric::Threads::list().count() == 1;
  std::optional<StartOfHostThreads> host_threads;
  if (single_threaded) {
    host_threads.emplace();
    fabric::Glance::allowed();
  }
  if (const int code = note_hosts_exit_handlers(start_host); code != MPI_SUCCESS || the_world != nullptr) return code;
  try {
    start();
    if (single_threaded) threads_after_start = new fabric::Threads(fabric::Threads::list());
    if (single_threaded && job() != nullptr) enable_promotion();
  } catch (const std::exception& error) {
    die(compose("cannot start: {}", {error.what()}));
  }
  return MPI_SUCCESS;
}

bool program_has_one_thread() { return threads_after_start != nullptr && !threads_after_start->has_newcomers(); }

bool was_spawned() {
  MPI_Comm parent{};
  HOST(Comm_get_parent)(&parent);
  return parent != MPI_COMM_NULL;
}

World& world() noexcept { return *the_world; }

runtime::Job& require_job() {
  if (the_world == nullptr) fail(Fault::other, "MPI was not started through Farside");
  if (the_job == nullptr) the_job = new runtime::Job(*the_world);
  return *the_job;
}

}  // namespace farside::mpi
