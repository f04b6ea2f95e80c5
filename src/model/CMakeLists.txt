find_package(pegtl REQUIRED)
farside_room(model farside_base)
target_link_libraries(farside_model PRIVATE taocpp::pegtl)
