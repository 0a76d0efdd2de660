skerry_test(LIBRARIES skerry_opencv_sdk)
skerry_test_on(opencl "Fused.*:FusedResize*/linear3u8:FusedResize*/area3u8:FusedResize*/linear_antialias3u8:*/halide:ToTensorBackends.*")
skerry_test_on(cuda "Fused.*:ToTensorBackends.*")
skerry_test_with_avx2("*/nearest3i32:*/linear4f32:*/area3u8:*/from_i420:*/from_yuv:*/rotate:*/warp_affine")

find_package(Python REQUIRED COMPONENTS Interpreter)
add_custom_command(OUTPUT pillow/cases.txt DEPENDS make_pillow_cases.py
                   COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/make_pillow_cases.py pillow)
target_sources(test_sampling PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/pillow/cases.txt)
target_compile_definitions(test_sampling PRIVATE PILLOW_CASES="${CMAKE_CURRENT_BINARY_DIR}/pillow/")
