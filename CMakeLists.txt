cmake_minimum_required(VERSION 3.28)
project(skerry VERSION 0.2.0 LANGUAGES C CXX)

option(SKERRY_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(SKERRY_INSTALL "Have rules for `cmake --install`" ${PROJECT_IS_TOP_LEVEL})
option(SKERRY_PYTHON "Build the Python package" ${SKERRY_TESTS})
option(SKERRY_OPENVINO "Build the engine for OpenVINO" ON)
option(SKERRY_ONNXRUNTIME "Build the engine for ONNX Runtime" ON)
option(SKERRY_OPENCV_VIDEO "Build subtract_background and optical_flow, which need OpenCV's video module" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
# Designated initialisers leave fields out on purpose.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
# For the results of x86-64: by default arm64 has an unsigned char, and rounds a * b + c only once.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  add_compile_options(-fsigned-char -ffp-contract=off -Wno-psabi)
endif()

include(cmake/dependencies.cmake)
include(cmake/compilers.cmake)
include(cmake/embed.cmake)
include(cmake/first_use.cmake)
include(cmake/layers.cmake)
include(cmake/wheels.cmake)
find_package(Threads REQUIRED)
skerry_find_package(fmt 9.1)
skerry_find_package(nlohmann_json 3.11)
skerry_find_package(TBB 2021.8)
if(NOT SKERRY_HALIDE_RUNTIME)
  skerry_find_package(Halide 21 COMPONENTS Halide)
endif()

# The cache of compiled code tells builds apart by this hash.
add_link_options(LINKER:--build-id)

# The two have the same API. The second leaves out Halide, and is for running bundles.
add_library(skerry SHARED)
add_library(skerry::skerry ALIAS skerry)
add_library(skerry_runtime_only SHARED)
add_library(skerry::runtime ALIAS skerry_runtime_only)
set_target_properties(skerry_runtime_only PROPERTIES OUTPUT_NAME skerry_runtime EXPORT_NAME runtime)
foreach(library skerry skerry_runtime_only)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_compile_features(${library} PUBLIC cxx_std_20)
  # A plugin may bring the one into a process that uses the other, and each must then define its ops in itself.
  target_link_options(${library} PRIVATE LINKER:-Bsymbolic-functions)
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  target_link_options(${library} PRIVATE LINKER:--version-script=${exports})
  # A program is built again for each minor release.
  set_target_properties(${library} PROPERTIES LINK_DEPENDS ${exports}
                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endforeach()

foreach(layer platform core ops compiler runtime gpu onnx tflite backends/native backends/opencv backends/halide
              backends/openvino backends/onnxruntime io store models api job serve compare quantize)
  add_subdirectory(src/${layer})
endforeach()
add_subdirectory(cli)
if(SKERRY_PYTHON)
  add_subdirectory(python)
endif()
if(SKERRY_INSTALL)
  include(cmake/install.cmake)
endif()

if(SKERRY_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()
