// A host that knows libmeshbake only at run time. Usage: plugin_host LIBRARY MODEL PACK
//
// Its threads bake MODEL at once, each under other rules for floats, and must all get PACK's bytes.

#include <dlfcn.h>
#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "meshbake/baker.h"

#define REQUIRE(condition) require(condition, #condition)
#define CALL(function) ((__typeof__(&(function)))find(#function))

enum { kThreads = 4, kMostBytes = 1 << 22 };

static void* library;
static const char* model;
static uint8_t expected[kMostBytes];
static size_t expected_size;

static void require(bool holds, const char* text) {
  if (holds) return;
  fprintf(stderr, "failed: %s\n", text);
  _Exit(1);
}

static void* find(const char* name) {
  void* function = dlsym(library, name);
  require(function != NULL, name);
  return function;
}

typedef struct Task {
  uint32_t threads;
  int rounding;
  pthread_t own;
  double done;
  bool elsewhere;  ///< Whether progress came from another thread.
} Task;

static void noteProgress(void* user, double done) {
  Task* task = user;
  REQUIRE(done >= task->done && done <= 1);
  task->done = done;
  task->elsewhere |= !pthread_equal(pthread_self(), task->own);
}

static void* bake(void* user) {
  Task* task = user;
  task->own = pthread_self();
  cpu_set_t before;
  cpu_set_t after;
  REQUIRE(sched_getaffinity(0, sizeof before, &before) == 0 && fesetround(task->rounding) == 0);

  MbBaker* baker = CALL(mbCreateBaker)();
  CALL(mbSetThreads)(baker, task->threads);
  CALL(mbSetProgress)(baker, noteProgress, task);
  REQUIRE(CALL(mbSetOption)(baker, "lod", "true") == MB_BAKE_OK);
  REQUIRE(CALL(mbBakeFile)(baker, model) == MB_BAKE_OK);
  size_t size = 0;
  const uint8_t* bytes = CALL(mbBakedPack)(baker, &size);
  REQUIRE(size == expected_size && memcmp(bytes, expected, size) == 0);
  REQUIRE(task->done > 0 && (task->threads != 1 || !task->elsewhere));
  MbPack* pack = NULL;
  REQUIRE(CALL(mbOpen)(bytes, size, NULL, &pack) == MB_OK && CALL(mbInfo)(pack)->group_count > 0);
  CALL(mbClose)(pack);
  CALL(mbDestroyBaker)(baker);

  REQUIRE(sched_getaffinity(0, sizeof after, &after) == 0 && CPU_EQUAL(&before, &after));
  REQUIRE(fegetround() == task->rounding);
  return NULL;
}

// The library finds these before the system's.
int sched_setaffinity(pid_t pid, size_t size, const cpu_set_t* set) {
  (void)pid, (void)size, (void)set;
  require(false, "a thread's affinity was set");
  return -1;
}

int mallopt(int parameter, int value) {
  (void)parameter, (void)value;
  require(false, "the allocator was set");
  return 0;
}

int main(int count, char** words) {
  REQUIRE(count == 4);
  library = dlopen(words[1], RTLD_NOW | RTLD_LOCAL);
  if (library == NULL) require(false, dlerror());
  model = words[2];
  FILE* file = fopen(words[3], "rb");
  REQUIRE(file != NULL);
  expected_size = fread(expected, 1, sizeof expected, file);
  fclose(file);

  Task tasks[kThreads] = {{.threads = 0, .rounding = FE_UPWARD},
                          {.threads = 1, .rounding = FE_TONEAREST},
                          {.threads = 2, .rounding = FE_TOWARDZERO},
                          {.threads = 1000, .rounding = FE_DOWNWARD}};
  pthread_t threads[kThreads];
  for (int i = 0; i < kThreads; ++i)
    REQUIRE(pthread_create(&threads[i], NULL, bake, &tasks[i]) == 0);
  for (int i = 0; i < kThreads; ++i) pthread_join(threads[i], NULL);
  REQUIRE(signal(SIGINT, SIG_DFL) == SIG_DFL && signal(SIGSEGV, SIG_DFL) == SIG_DFL);
  printf("%s\n", CALL(mbBakerVersion)());
  return dlclose(library);
}
