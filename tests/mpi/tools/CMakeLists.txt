farside_mpi_test(saved_layouts SOURCES saved_layouts.cpp)
