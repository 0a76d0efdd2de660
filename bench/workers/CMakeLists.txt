add_library(bench_serve STATIC serve.cpp)
target_link_libraries(bench_serve PUBLIC nlohmann_json::nlohmann_json)

file(GLOB sources CONFIGURE_DEPENDS skerry/*.cpp)
add_executable(worker_skerry ${sources})
target_link_libraries(worker_skerry PRIVATE bench_serve skerry::skerry)

# `./dev` installs the peer when it is needed, so nothing here may look for it.
set(peer ${PROJECT_SOURCE_DIR}/.deps/opencv-5.0.0)
add_library(peer_opencv INTERFACE)
target_include_directories(peer_opencv SYSTEM INTERFACE ${peer}/include/opencv5)
target_link_directories(peer_opencv INTERFACE ${peer}/lib)
target_link_libraries(peer_opencv INTERFACE opencv_core opencv_imgproc opencv_dnn opencv_gapi)

file(GLOB sources CONFIGURE_DEPENDS opencv/*.cpp)
add_executable(worker_opencv ${sources})
target_link_libraries(worker_opencv PRIVATE bench_serve peer_opencv)

# These only parse requests and build graphs.
set_source_files_properties(serve.cpp skerry/chains.cpp skerry/interpreter.cpp skerry/lone_ops.cpp opencv/calls.cpp
  opencv/interpreter.cpp opencv/settings.cpp opencv/gapi_interpreter.cpp PROPERTIES COMPILE_OPTIONS -O1)
