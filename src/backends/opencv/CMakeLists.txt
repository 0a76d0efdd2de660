# Debian's packages for single modules bring no CMake config.
skerry_find_header(OPENCV_INCLUDE_DIR opencv2/core/version.hpp OpenCV 4.6 MACROS CV_VERSION_MAJOR CV_VERSION_MINOR
                   PATH_SUFFIXES opencv4)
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

# FreeType 2.12 calls itself 24.3 here.
skerry_first_use(PACKAGES fontconfig>=2.14 freetype2>=24.3 harfbuzz>=6 fribidi>=1
                 LIBRARIES fontconfig freetype harfbuzz fribidi SOURCES text/fonts.cpp text/typeset.cpp)
