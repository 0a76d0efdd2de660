find_package(Halide REQUIRED COMPONENTS Halide)
skerry_test(LIBRARIES skerry_opencv_sdk Halide::Halide)
skerry_test_on(opencl "Fused.*")
skerry_test_on(cuda "Fused.*")

# Narrower vectors take other instructions, which a machine with AVX-512 would otherwise never run.
file(STRINGS /proc/cpuinfo wide REGEX avx512bw LIMIT_COUNT 1)
if(wide)
  add_test(NAME ops.avx2 COMMAND test_ops --gtest_filter=*channels*:*blurs*:*derivatives*:*wide_boxes*:*chain_3*)
  set_tests_properties(ops.avx2 PROPERTIES ENVIRONMENT HL_TARGET=x86-64-linux-sse41-avx-avx2-f16c-fma)
endif()
