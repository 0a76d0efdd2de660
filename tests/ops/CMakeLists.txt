find_package(Halide REQUIRED COMPONENTS Halide)
skerry_test(LIBRARIES skerry_opencv_sdk Halide::Halide)
