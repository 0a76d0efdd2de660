find_package(CURL REQUIRED)
pkg_check_modules(FFmpeg REQUIRED IMPORTED_TARGET libavformat libavcodec libswscale libswresample libavutil)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)

# libavdevice would double the time that FFmpeg takes to load, so it is opened only when a camera is.
skerry_layer(io USES core LIBRARIES
  CURL::libcurl
  PkgConfig::FFmpeg
  PkgConfig::YAML
  ${CMAKE_DL_LIBS}
  nlohmann_json::nlohmann_json
)

# At -O2, GCC vectorises only loops of a known length.
set_source_files_properties(sources/tone_map.cpp PROPERTIES COMPILE_OPTIONS "-ftree-vectorize;-fno-trapping-math")

# The recipes are built in, so that nothing need find them on the disk.
file(GLOB recipes CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/recipes/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${recipes})
set(rows "")
foreach(recipe ${recipes})
  cmake_path(GET recipe STEM name)
  file(READ ${recipe} text)
  string(APPEND rows "{\"${name}\", R\"recipe(${text})recipe\"},\n")
endforeach()
file(CONFIGURE OUTPUT recipes.inc CONTENT "@rows@" @ONLY)
set_source_files_properties(pipeline_file/recipes.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
