find_package(CURL REQUIRED)
pkg_check_modules(FFmpeg REQUIRED IMPORTED_TARGET libavformat libavcodec libswscale libswresample libavutil)
pkg_check_modules(XML REQUIRED IMPORTED_TARGET pugixml)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)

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

find_package(GIF 5.2 REQUIRED)
file(GLOB pictures CONFIGURE_DEPENDS pictures/*.cpp)
set_property(SOURCE ${pictures} PROPERTY COMPILE_OPTIONS -idirafter${GIF_INCLUDE_DIR})
skerry_first_use(
  PACKAGES libjpeg libpng libtiff-4>=4.5 libwebpdemux libavif libheif>=1.13 libopenjp2>=2.5 libexif lcms2
  LIBRARIES jpeg png16 tiff webpdemux avif heif openjp2 gif exif lcms2
  SOURCES ${pictures}
)
skerry_first_use(PACKAGES libmosquitto>=2.0 LIBRARIES mosquitto SOURCES publish/mqtt.cpp publish/mqtt_address.cpp)
# These two would double the time that FFmpeg takes to load.
skerry_first_use(PACKAGES libavdevice LIBRARIES avdevice SOURCES live/v4l2.cpp)
skerry_first_use(PACKAGES libavfilter LIBRARIES avfilter SOURCES sources/deinterlacer.cpp)

# The recipes are built in, so that nothing need find them on the disk.
file(GLOB recipes CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/recipes/*.yaml)
skerry_embed(pipeline_file/recipes.cpp recipes.inc STEM ${recipes})
