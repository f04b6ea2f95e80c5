farside_room(report farside_base)

# The page carries Chart.js, so that it opens with no network.
find_file(FARSIDE_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js DOC "Chart.js 3 or 4 as one file")
if(NOT EXISTS "${FARSIDE_CHART_JS}")
  message(FATAL_ERROR "Chart.js was not found: install libjs-chart.js, or give -DFARSIDE_CHART_JS=/path/to/chart.min.js "
                      "(see docs/installation.md).")
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page.html page.css page.js ${FARSIDE_CHART_JS})
file(READ ${FARSIDE_CHART_JS} library)
file(READ page.css style)
file(READ page.js script)
file(READ page.html page)
string(CONFIGURE "${page}" page @ONLY)
configure_file(blank_page.cpp.in blank_page.cpp @ONLY)
target_sources(farside_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/blank_page.cpp)
