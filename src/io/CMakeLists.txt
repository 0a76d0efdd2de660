skerry_find_package(CURL 7.85)
skerry_find_modules(FFmpeg libavformat>=59.27 libavcodec>=59.37 libswscale>=6.7 libswresample>=4.7 libavutil>=57.28
                    CURE "Install FFmpeg 5.1 or later with its headers, as docs/install.md says.")
skerry_find_modules(XML pugixml>=1.13)
skerry_find_modules(YAML yaml-0.1>=0.2)

skerry_layer(io USES core gpu LIBRARIES
  CURL::libcurl
  PkgConfig::FFmpeg
  PkgConfig::XML
  PkgConfig::YAML
  ${CMAKE_DL_LIBS}
  nlohmann_json::nlohmann_json
)
# Some of this layer's headers include FFmpeg's, which must be the same ones wherever they are used.
target_link_libraries(skerry_io INTERFACE $<COMPILE_ONLY:PkgConfig::FFmpeg>)

set_source_files_properties(sources/hardware_decoder.cpp PROPERTIES COMPILE_OPTIONS -idirafter${CUDA_INCLUDE_DIR})

# At -O2, GCC vectorises only loops of a known length.
set_source_files_properties(sources/tone_map.cpp PROPERTIES COMPILE_OPTIONS "-ftree-vectorize;-fno-trapping-math")

skerry_find_package(GIF 5.2)
file(GLOB pictures CONFIGURE_DEPENDS pictures/*.cpp)
set_property(SOURCE ${pictures} PROPERTY COMPILE_OPTIONS -idirafter${GIF_INCLUDE_DIR})
skerry_first_use(
  PACKAGES libjpeg>=2.1 libpng>=1.6 libtiff-4>=4.5 libwebpdemux>=1.2 libavif>=0.11 libheif>=1.13 libopenjp2>=2.5
           libexif>=0.6 lcms2>=2.14
  LIBRARIES jpeg png16 tiff webpdemux avif heif openjp2 gif exif lcms2
  SOURCES ${pictures}
)
skerry_first_use(PACKAGES libmosquitto>=2.0 LIBRARIES mosquitto SOURCES publish/mqtt.cpp publish/mqtt_address.cpp)
# These two would double the time that FFmpeg takes to load.
skerry_first_use(PACKAGES libavdevice>=59.7 LIBRARIES avdevice SOURCES live/v4l2.cpp)
skerry_first_use(PACKAGES libavfilter>=8.44 LIBRARIES avfilter SOURCES sources/deinterlacer.cpp)

# The recipes are built in, so that nothing need find them on the disk.
file(GLOB recipes CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/recipes/*.yaml)
skerry_embed(pipeline_file/recipes.cpp recipes.inc STEM ${recipes})
