skerry_layer(serve USES core ops runtime io api job LIBRARIES nlohmann_json::nlohmann_json Threads::Threads)
# The time goes to the pipeline and the codecs.
target_compile_options(skerry_serve PRIVATE -Og)
set_source_files_properties(http/status_json.cpp PROPERTIES COMPILE_DEFINITIONS SKERRY_VERSION="${PROJECT_VERSION}")

skerry_first_use(PACKAGES libmicrohttpd>=0.9.71 LIBRARIES microhttpd SOURCES http/daemon.cpp)

# The web page is built in, so that nothing need find it on the disk.
file(GLOB files CONFIGURE_DEPENDS page/*.html page/*.js page/*.css page/*.svg)
skerry_embed(http/page_files.cpp page_files.inc FILENAME ${files})
