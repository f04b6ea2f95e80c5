farside_core_test(layout farside_layout rapidcheck)
target_sources(layout_test PRIVATE support.cpp)
