#include "libenv.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  libenv_option *items;
  int count;
} libenv_options;

typedef struct {
  void **observations;
  float *rewards;
  uint8_t *firsts;
  void **infos;
  void **actions;
} libenv_buffers;

static int (*version)(void);
static void *(*make)(int, libenv_options);
static void (*set_buffers)(void *, libenv_buffers *);
static void (*act)(void *), (*observe)(void *), (*close_handle)(void *);

const char *libenv_load(const char *path) {
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library || !(version = dlsym(library, "libenv_version")) ||
      !(make = dlsym(library, "libenv_make")) ||
      !(set_buffers = dlsym(library, "libenv_set_buffers")) ||
      !(act = dlsym(library, "libenv_act")) || !(observe = dlsym(library, "libenv_observe")) ||
      !(close_handle = dlsym(library, "libenv_close")))
    return strdup(dlerror());
  return version() == 1 ? NULL : "its libenv interface is not version 1";
}

instance *instance_make(libenv_option *options, int count) {
  instance *game = calloc(1, sizeof *game);
  game->handle = make(1, (libenv_options){options, count});
  game->frames[0] = game->frame;
  game->actions[0] = &game->action;
  game->infos[0] = &game->previous_level;
  game->infos[1] = &game->solved;
  game->infos[2] = &game->level;
  libenv_buffers buffers = {game->frames, &game->reward, &game->first, game->infos, game->actions};
  set_buffers(game->handle, &buffers);
  observe(game->handle);
  return game;
}

void instance_step(instance *game, int action) {
  game->action = action;
  act(game->handle);
  observe(game->handle);
}

void instance_close(instance *game) {
  close_handle(game->handle);
  free(game);
}
