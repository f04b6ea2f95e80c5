# fmt is compiled in: a preloaded libfmt would shadow the program's own.
farside_room(base Threads::Threads fmt::fmt-header-only nlohmann_json::nlohmann_json)
