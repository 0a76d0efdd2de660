add_executable(bench_planning planning.cpp)
target_link_libraries(bench_planning PRIVATE skerry::skerry fmt::fmt)
