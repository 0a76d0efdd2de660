# What Skerry owes to a process that is not its own.
find_package(Halide REQUIRED COMPONENTS Halide)
pkg_check_modules(avutil REQUIRED IMPORTED_TARGET libavutil)
skerry_test(LIBRARIES test_models Halide::Halide PkgConfig::avutil skerry_opencv_sdk)

# This one is built as a user's program is: on libskerry, and with FFmpeg and OpenCV for its own use.
add_executable(test_host_linked linked/host_test.cpp)
target_link_libraries(test_host_linked PRIVATE skerry GTest::gmock_main PkgConfig::avutil skerry_opencv_sdk)
add_dependencies(test_host test_host_linked)
add_test(NAME host_linked COMMAND test_host_linked --gtest_brief=1)
