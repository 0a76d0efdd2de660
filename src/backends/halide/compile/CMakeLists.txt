skerry_layer(halide_compile ONLY_IN skerry USES core ops halide_load LIBRARIES Halide::Halide TBB::tbb)
target_precompile_headers(skerry_halide_compile PRIVATE <Halide.h>)
# This code only builds expressions: the time goes to libHalide.
target_compile_options(skerry_halide_compile PRIVATE -O0)
