find_package(OpenVINO REQUIRED COMPONENTS Runtime)
pkg_check_modules(Decoding REQUIRED IMPORTED_TARGET libavformat libavcodec libavutil)

add_executable(bench_pipelines limit.cpp)
set_target_properties(bench_pipelines PROPERTIES OUTPUT_NAME pipeline_limit)
target_link_libraries(bench_pipelines PRIVATE openvino::runtime PkgConfig::Decoding Threads::Threads)
