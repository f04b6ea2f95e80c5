// Plays a scene of a plug-in's, closes the plug-in, and takes its time to exit.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int pe;

static void linger(int status, void* argument) {
  (void)status, (void)argument;
  if (pe == 1) usleep(200000);
  printf("lingered\n");
}

// So early that the handler runs after every library's destructors.
static void register_last_handler(void) { on_exit(linger, NULL); }
__attribute__((used, section(".preinit_array"))) static void (*const first)(void) = register_last_handler;

int main(int argc, char** argv) {
  void* plug_in = argc == 3 ? dlopen(argv[1], RTLD_NOW) : NULL;
  if (plug_in == NULL) return fprintf(stderr, "no plug-in: %s\n", dlerror()), 1;
  int (*play)(const char*) = NULL;
  *(void**)&play = dlsym(plug_in, "play");
  pe = play(argv[2]);
  return dlclose(plug_in);
}
