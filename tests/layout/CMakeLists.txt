file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(layout_test ${sources} support.cpp)
target_link_libraries(layout_test farside_layout GTest::gtest_main rapidcheck)
# The tests' own code needs no speed, and compiles in a third of the time.
target_compile_options(layout_test PRIVATE -O1)
add_test(NAME layout COMMAND layout_test)
