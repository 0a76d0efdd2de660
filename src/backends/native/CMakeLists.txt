skerry_layer(native USES core ops LIBRARIES skerry_opencv_sdk)

# At -O2, GCC vectorises only loops of a known length. Neither of the other two flags changes a result.
file(GLOB tensor_kernels CONFIGURE_DEPENDS tensors/*.cpp)
set_source_files_properties(${tensor_kernels} decoders/yolov8.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                            COMPILE_OPTIONS "-ftree-vectorize;-fno-math-errno;-fno-trapping-math")
