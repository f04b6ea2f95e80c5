farside_room(bench farside_report)
add_subdirectory(worker)
