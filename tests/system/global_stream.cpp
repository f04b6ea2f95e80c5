// A stream that only its destructor flushes, in a program or in a library.
#include <fstream>

static const std::ofstream stream = std::ofstream(FILE_NAME, std::ios::app) << "buffered";
