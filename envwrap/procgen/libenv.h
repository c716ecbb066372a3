// One Procgen game behind gym3's libenv interface, version 1.
#include <stdint.h>

enum { OPTION_BYTES = 1, OPTION_INT32 = 2 };

typedef struct {
  char name[128];
  int dtype;
  int count;
  void *data;
} libenv_option;

// The functions of one loaded copy of the library.
typedef struct library library;

// The library keeps pointers into an instance until it is closed.
typedef struct {
  const library *library;
  void *handle;
  uint8_t frame[64 * 64 * 3];
  float reward;
  uint8_t first, solved;
  int32_t action, level, previous_level;
  void *frames[1], *actions[1], *infos[3];
} instance;

// A library, or else the reason why it cannot be used.
typedef struct {
  library *library;
  const char *reason;
} load_result;

load_result library_load(const char *path);
instance *instance_make(const library *, libenv_option *options, int count);
void instance_step(instance *game, int action);
void instance_close(instance *game);
