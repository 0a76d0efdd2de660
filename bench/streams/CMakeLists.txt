add_executable(bench_streams streams.cpp)
target_link_libraries(bench_streams PRIVATE skerry::skerry fmt::fmt)
