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

struct library {
  int (*version)(void);
  void *(*make)(int, libenv_options);
  void (*set_buffers)(void *, libenv_buffers *);
  void (*act)(void *), (*observe)(void *), (*close)(void *);
};

load_result library_load(const char *path) {
  library found;
  void *file = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!file || !(found.version = dlsym(file, "libenv_version")) ||
      !(found.make = dlsym(file, "libenv_make")) ||
      !(found.set_buffers = dlsym(file, "libenv_set_buffers")) ||
      !(found.act = dlsym(file, "libenv_act")) ||
      !(found.observe = dlsym(file, "libenv_observe")) ||
      !(found.close = dlsym(file, "libenv_close")))
    return (load_result){.reason = strdup(dlerror())};
  if (found.version() != 1) return (load_result){.reason = "its libenv interface is not version 1"};
  return (load_result){.library = memcpy(malloc(sizeof found), &found, sizeof found)};
}

instance *instance_make(const library *library, libenv_option *options, int count) {
  instance *game = calloc(1, sizeof *game);
  game->library = library;
  game->handle = library->make(1, (libenv_options){options, count});
  game->frames[0] = game->frame;
  game->actions[0] = &game->action;
  game->infos[0] = &game->previous_level;
  game->infos[1] = &game->solved;
  game->infos[2] = &game->level;
  libenv_buffers buffers = {game->frames, &game->reward, &game->first, game->infos, game->actions};
  library->set_buffers(game->handle, &buffers);
  library->observe(game->handle);
  return game;
}

void instance_step(instance *game, int action) {
  game->action = action;
  game->library->act(game->handle);
  game->library->observe(game->handle);
}

void instance_close(instance *game) {
  game->library->close(game->handle);
  free(game);
}
