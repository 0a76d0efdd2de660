find_package(CURL REQUIRED)
pkg_check_modules(FFmpeg REQUIRED IMPORTED_TARGET libavformat libavcodec libswscale libswresample libavutil)
pkg_check_modules(XML REQUIRED IMPORTED_TARGET pugixml)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)

# libavdevice would double the time that FFmpeg takes to load, so it is opened only when a camera is.
skerry_layer(io USES core gpu LIBRARIES
  CURL::libcurl
  PkgConfig::FFmpeg
  PkgConfig::XML
  PkgConfig::YAML
  ${CMAKE_DL_LIBS}
  nlohmann_json::nlohmann_json
)

set_source_files_properties(sources/hardware_decoder.cpp PROPERTIES COMPILE_OPTIONS -idirafter${CUDA_INCLUDE_DIR})

# At -O2, GCC vectorises only loops of a known length.
set_source_files_properties(sources/tone_map.cpp PROPERTIES COMPILE_OPTIONS "-ftree-vectorize;-fno-trapping-math")

# Only their headers are used here. Each is loaded when a picture first needs it, by the name that SKERRY_LIBNAME holds.
pkg_check_modules(Pictures REQUIRED libjpeg libpng libtiff-4>=4.5 libwebpdemux libavif libheif>=1.13 libopenjp2>=2.5
                  libexif lcms2)
find_package(GIF 5.2 REQUIRED)
set(flags ${Pictures_INCLUDE_DIRS} ${GIF_INCLUDE_DIRS})
list(REMOVE_ITEM flags ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
list(TRANSFORM flags PREPEND -isystem)
skerry_soname_flags(flags jpeg png16 tiff webpdemux avif heif openjp2 gif exif lcms2 HINTS ${Pictures_LIBRARY_DIRS})
file(GLOB pictures CONFIGURE_DEPENDS pictures/*.cpp)
set_source_files_properties(${pictures} PROPERTIES COMPILE_OPTIONS "${flags}")

# Likewise for MQTT.
pkg_check_modules(Mosquitto REQUIRED libmosquitto>=2.0)
list(REMOVE_ITEM Mosquitto_INCLUDE_DIRS ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
set_source_files_properties(publish/mqtt.cpp publish/mqtt_address.cpp PROPERTIES
                            INCLUDE_DIRECTORIES "${Mosquitto_INCLUDE_DIRS}")

# The recipes are built in, so that nothing need find them on the disk.
file(GLOB recipes CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/recipes/*.yaml)
skerry_embed(pipeline_file/recipes.cpp recipes.inc STEM ${recipes})
