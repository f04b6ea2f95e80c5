#include "bench/worker/own_place.hpp"

#include <hwloc.h>
#include <sys/utsname.h>

#include <memory>

namespace farside::bench {
namespace {

std::string info_of(hwloc_obj_t object, const char* name) {
  for (; object != nullptr; object = object->parent) {
    if (const char* value = hwloc_obj_get_info_by_name(object, name)) return value;
  }
  return "";
}

void add_binding(hwloc_topology_t topology, Place& place) {
  const std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)> cpus(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  if (hwloc_get_cpubind(topology, cpus.get(), HWLOC_CPUBIND_THREAD) != 0) return;
  std::array<char, 64> list{};
  hwloc_bitmap_list_snprintf(list.data(), list.size(), cpus.get());
  place.cpus = list.data();
  // An object is known by its first CPU, which is the same in every rank's view of the machine.
  for (hwloc_obj_t above = hwloc_get_obj_covering_cpuset(topology, cpus.get()); above != nullptr;
       above = above->parent) {
    if (above->type == HWLOC_OBJ_CORE) place.core = hwloc_bitmap_first(above->complete_cpuset);
    if (hwloc_obj_type_is_dcache(above->type) != 0) place.cache = hwloc_bitmap_first(above->complete_cpuset);
  }
}

}  // namespace

Place own_place() {
  utsname system{};
  uname(&system);
  Place place{.host = system.nodename, .architecture = system.machine, .kernel = system.release};
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) return place;
  if (hwloc_topology_load(topology) == 0) {
    hwloc_obj_t first_cpu = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, 0);
    place.processor = info_of(first_cpu, "CPUModel");
    place.board = info_of(first_cpu, "DMIProductName");
    add_binding(topology, place);
  }
  hwloc_topology_destroy(topology);
  return place;
}

}  // namespace farside::bench
