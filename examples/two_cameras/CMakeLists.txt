add_executable(example_two_cameras two_cameras.cpp)
target_link_libraries(example_two_cameras PRIVATE skerry::skerry)
