skerry_layer(serve USES core ops runtime io api job LIBRARIES nlohmann_json::nlohmann_json Threads::Threads)
# The time goes to the pipeline and the codecs.
target_compile_options(skerry_serve PRIVATE -Og)
set_source_files_properties(http/status_json.cpp PROPERTIES COMPILE_DEFINITIONS SKERRY_VERSION="${PROJECT_VERSION}")

# Only its header is used here. It is loaded when a server starts.
pkg_check_modules(Microhttpd REQUIRED libmicrohttpd>=0.9.71)
set(flags ${Microhttpd_CFLAGS})
skerry_soname_flags(flags microhttpd HINTS ${Microhttpd_LIBRARY_DIRS})
set_source_files_properties(http/daemon.cpp PROPERTIES COMPILE_OPTIONS "${flags}")

# The web page is built in, so that nothing need find it on the disk.
file(GLOB files CONFIGURE_DEPENDS page/*.html page/*.js page/*.css page/*.svg)
skerry_embed(http/page_files.cpp page_files.inc FILENAME ${files})
