# Debian's packages for single modules bring no CMake config.
find_path(OPENCV_INCLUDE_DIR opencv2/imgproc.hpp PATH_SUFFIXES opencv4 REQUIRED)
add_library(skerry_opencv_sdk INTERFACE)
target_include_directories(skerry_opencv_sdk SYSTEM INTERFACE ${OPENCV_INCLUDE_DIR})
# In the order that static libraries need.
set(modules imgproc core)
if(SKERRY_OPENCV_VIDEO)
  list(PREPEND modules video)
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

skerry_first_use(PACKAGES fontconfig freetype2 harfbuzz fribidi LIBRARIES fontconfig freetype harfbuzz fribidi
                 SOURCES text/fonts.cpp text/typeset.cpp)
