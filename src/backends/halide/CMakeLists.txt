find_package(Halide REQUIRED COMPONENTS Halide)
add_subdirectory(load)
add_subdirectory(compile)
add_subdirectory(absent)
