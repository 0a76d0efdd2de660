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
