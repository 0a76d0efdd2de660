set(SKERRY_HALIDE_RUNTIME "" CACHE PATH
    "Build only the runtime, without libHalide, from the runtime.o and HalideRuntime.h in this folder")

add_subdirectory(load)
add_subdirectory(absent)
if(NOT SKERRY_HALIDE_RUNTIME)
  add_subdirectory(compile)
endif()
