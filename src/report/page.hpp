#pragma once

#include "report/results.hpp"

namespace farside::report {

/// One HTML page that needs no other file. Labels reach it as data, never as markup.
std::string to_page(const Results& results);

/// page.html with its style and scripts, put together by the build.
extern const char* const blank_page;

}  // namespace farside::report
