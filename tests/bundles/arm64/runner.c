// Calls the kernels of one island for a process of another architecture. emulator.cpp is the other end.
#include <HalideRuntime.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum { most_arguments = 256, alignment = 128 };

void* halide_malloc(void* context, size_t bytes) {
  (void)context;
  return aligned_alloc(alignment, (bytes / alignment + 2) * alignment);
}

void halide_free(void* context, void* block) {
  (void)context;
  free(block);
}

static void receive(void* target, size_t bytes) {
  if (fread(target, 1, bytes, stdin) != bytes) exit(1);
}

static void* symbol(void* library, int sweep, const char* suffix) {
  char name[64];
  snprintf(name, sizeof name, "skerry_pass%d_%s", sweep, suffix);
  return dlsym(library, name);
}

static void call(void* library, int sweep) {
  const struct halide_filter_metadata_t* (*describe)(void) = symbol(library, sweep, "metadata");
  int (*kernel)(void**) = symbol(library, sweep, "argv");
  const struct halide_filter_argument_t* arguments = describe()->arguments;
  const int count = describe()->num_arguments;
  for (int i = 0; i < count; ++i) fwrite((int32_t[]){arguments[i].kind, arguments[i].type.bits / 8}, 4, 2, stdout);
  fflush(stdout);

  static struct {
    halide_buffer_t buffer;
    halide_dimension_t dimensions[3];
    int64_t bytes;
    int32_t number;
  } held[most_arguments];
  void* addresses[most_arguments];
  for (int i = 0; i < count; ++i) {
    if (arguments[i].kind == halide_argument_kind_input_scalar) {
      receive(addresses[i] = &held[i].number, 4);
      continue;
    }
    receive(held[i].dimensions, sizeof held[i].dimensions);
    receive(&held[i].bytes, 8);
    held[i].buffer = (halide_buffer_t){.host = halide_malloc(NULL, held[i].bytes), .dim = held[i].dimensions};
    receive(held[i].buffer.host, held[i].bytes);
    addresses[i] = &held[i].buffer;
  }
  if (kernel(addresses) != 0) exit(1);
  for (int i = 0; i < count; ++i) {
    if (arguments[i].kind == halide_argument_kind_output_buffer) fwrite(held[i].buffer.host, 1, held[i].bytes, stdout);
    if (arguments[i].kind != halide_argument_kind_input_scalar) free(held[i].buffer.host);
  }
  fflush(stdout);
}

int main(int argc, char** argv) {
  void* library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
  if (!library) {
    fprintf(stderr, "%s\n", dlerror());
    return 1;
  }
  for (int32_t sweep; fread(&sweep, 4, 1, stdin) == 1;) call(library, sweep);
  return 0;
}
