# The programs of README.md, against this build. They see the public headers and the shared library alone.
find_package(Halide REQUIRED COMPONENTS Halide)
find_package(OpenVINO REQUIRED COMPONENTS Runtime)
add_library(compat_plugin MODULE cpp/plugin.cpp)
target_link_libraries(compat_plugin PRIVATE skerry::skerry)

file(GLOB sources CONFIGURE_DEPENDS cpp/*.cpp)
list(FILTER sources EXCLUDE REGEX plugin.cpp$)
add_executable(test_compat ${sources})
target_link_libraries(test_compat PRIVATE skerry::skerry Halide::Halide skerry_opencv_sdk openvino::runtime)
add_dependencies(test_compat compat_plugin)
add_test(NAME compat COMMAND test_compat $<TARGET_FILE:compat_plugin> ${CMAKE_CURRENT_BINARY_DIR}/scratch
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(compat PROPERTIES ENVIRONMENT SKERRY_CACHE_MB=0)

if(NOT SKERRY_PYTHON)
  return()
endif()
add_test(NAME compat_python COMMAND Python::Interpreter -m pytest -q WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_property(TEST compat_python PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python SKERRY_CACHE_MB=0
             SKERRY=$<TARGET_FILE:skerry_cli> PLUGIN=$<TARGET_FILE:compat_plugin>)
