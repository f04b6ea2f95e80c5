/* Extensions to OpenSHMEM. Farside has none that needs a name of its own. */
#include "shmem.h"
