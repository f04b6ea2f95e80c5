farside_core_test(collective farside_runtime)
target_sources(collective_test PRIVATE scenario.cpp simulator.cpp)
