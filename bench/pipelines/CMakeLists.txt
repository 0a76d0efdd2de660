find_package(OpenVINO REQUIRED COMPONENTS Runtime)
pkg_check_modules(Decoding REQUIRED IMPORTED_TARGET libavformat libavcodec libavutil)

add_executable(pipeline_limit limit.cpp)
target_link_libraries(pipeline_limit PRIVATE openvino::runtime PkgConfig::Decoding Threads::Threads)

add_executable(pipeline_gapi gapi.cpp)
target_link_libraries(pipeline_gapi PRIVATE peer_opencv opencv_videoio nlohmann_json::nlohmann_json)

add_custom_target(bench_pipelines)
add_dependencies(bench_pipelines pipeline_limit pipeline_gapi skerry_python)
