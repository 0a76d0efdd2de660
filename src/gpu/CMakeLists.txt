# Only the headers: a driver is loaded when a target asks for it.
find_path(OPENCL_INCLUDE_DIR CL/cl.h REQUIRED)
find_path(CUDA_INCLUDE_DIR cuda.h HINTS ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES include REQUIRED)
skerry_layer(gpu USES core LIBRARIES ${CMAKE_DL_LIBS})
target_include_directories(skerry_gpu SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR} ${CUDA_INCLUDE_DIR})
target_compile_definitions(skerry_gpu PRIVATE CL_TARGET_OPENCL_VERSION=120)
