# Debian's packages for single modules bring no CMake config.
find_path(OPENCV_INCLUDE_DIR opencv2/imgproc.hpp PATH_SUFFIXES opencv4 REQUIRED)
add_library(skerry_opencv_sdk INTERFACE)
target_include_directories(skerry_opencv_sdk SYSTEM INTERFACE ${OPENCV_INCLUDE_DIR})
set(modules core imgproc)
if(SKERRY_OPENCV_VIDEO)
  list(APPEND modules video)
endif()
foreach(module ${modules})
  find_library(OPENCV_${module}_LIBRARY opencv_${module} REQUIRED)
  target_link_libraries(skerry_opencv_sdk INTERFACE ${OPENCV_${module}_LIBRARY})
endforeach()

skerry_layer(opencv USES core ops LIBRARIES skerry_opencv_sdk TBB::tbb)
target_precompile_headers(skerry_opencv PRIVATE <opencv2/imgproc.hpp> <fmt/core.h> <any> <functional>
                          <optional> <span> <variant>)

if(NOT SKERRY_OPENCV_VIDEO)
  set_source_files_properties(motion.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()

# Only their headers: the libraries are loaded when a text first goes beyond ASCII.
pkg_check_modules(Fonts REQUIRED fontconfig freetype2 harfbuzz fribidi)
list(REMOVE_ITEM Fonts_INCLUDE_DIRS ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
list(TRANSFORM Fonts_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE font_headers)
set_source_files_properties(text/fonts.cpp text/typeset.cpp PROPERTIES COMPILE_OPTIONS "${font_headers}")
