find_package(GTest REQUIRED)
find_package(ZLIB REQUIRED)
get_property(layers GLOBAL PROPERTY SKERRY_LAYERS)

# Tests spend their time in the library, and optimising them would double the build.
add_compile_options(-O0)

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support OBJECT ${sources})
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(test_support PUBLIC GTest::gmock ZLIB::ZLIB ${layers})
set_source_files_properties(support/servers.cpp PROPERTIES
  COMPILE_DEFINITIONS RTSP_SERVER="${CMAKE_CURRENT_SOURCE_DIR}/support/rtsp_server.py")

find_package(Python REQUIRED COMPONENTS Interpreter)
find_program(PTXAS ptxas HINTS ${Python_SITELIB}/nvidia/cuda_nvcc/bin REQUIRED)
set_property(SOURCE support/targets.cpp PROPERTY COMPILE_DEFINITIONS PTXAS="${PTXAS}")

# Each folder is one program, test_FOLDER, which links the layers directly and so reaches what libskerry hides.
function(skerry_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "LIBRARIES")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test_${folder} ${sources})
  target_link_libraries(test_${folder} PRIVATE test_support ${layers} GTest::gmock_main ${arg_LIBRARIES})
  target_precompile_headers(test_${folder} PRIVATE <gmock/gmock.h>)
  add_test(NAME ${folder} COMMAND test_${folder} --gtest_brief=1)
endfunction()

# Runs some of this folder's tests again, as FOLDER_TARGET, with their fused kernels on a device.
function(skerry_test_on target filter)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  add_test(NAME ${folder}_${target} COMMAND test_${folder} --gtest_brief=1 --gtest_filter=${filter})
  set_property(TEST ${folder}_${target} PROPERTY ENVIRONMENT SKERRY_TEST_TARGET=${target}
               POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl SKERRY_SKIP_STATUS=77)
  set_property(TEST ${folder}_${target} PROPERTY SKIP_RETURN_CODE 77)
endfunction()

# Narrower vectors take other instructions, which a machine with AVX-512 would otherwise never run.
function(skerry_test_with_avx2 filter)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  file(STRINGS /proc/cpuinfo wide REGEX avx512bw LIMIT_COUNT 1)
  if(wide)
    add_test(NAME ${folder}.avx2 COMMAND test_${folder} --gtest_brief=1 --gtest_filter=${filter})
    set_property(TEST ${folder}.avx2 PROPERTY ENVIRONMENT HL_TARGET=x86-64-linux-sse41-avx-avx2-f16c-fma)
  endif()
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder ${folders})
  cmake_path(GET folder PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
