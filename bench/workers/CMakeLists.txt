add_library(bench_serve STATIC serve.cpp)
target_link_libraries(bench_serve PRIVATE nlohmann_json::nlohmann_json)

file(GLOB sources CONFIGURE_DEPENDS skerry/*.cpp)
add_executable(worker_skerry ${sources})
target_link_libraries(worker_skerry PRIVATE bench_serve skerry::skerry)

# `./dev` installs the peer when it is needed, so nothing here may look for it.
set(peer ${PROJECT_SOURCE_DIR}/.deps/opencv-5.0.0)
file(GLOB sources CONFIGURE_DEPENDS opencv/*.cpp)
add_executable(worker_opencv ${sources})
target_include_directories(worker_opencv SYSTEM PRIVATE ${peer}/include/opencv5)
target_link_directories(worker_opencv PRIVATE ${peer}/lib)
target_link_libraries(worker_opencv PRIVATE bench_serve opencv_core opencv_imgproc opencv_dnn opencv_gapi)

# These only parse requests and build graphs.
set_source_files_properties(serve.cpp skerry/chains.cpp skerry/lone_ops.cpp PROPERTIES COMPILE_OPTIONS -O1)
