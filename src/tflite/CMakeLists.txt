pkg_check_modules(Zip REQUIRED IMPORTED_TARGET libzip)
find_path(FLATBUFFERS_HEADERS flatbuffers/flexbuffers.h REQUIRED)
skerry_layer(tflite USES core LIBRARIES PkgConfig::Zip)
target_include_directories(skerry_tflite SYSTEM PRIVATE ${FLATBUFFERS_HEADERS})
# Without its own locale, FlatBuffers needs no library.
target_compile_definitions(skerry_tflite PRIVATE FLATBUFFERS_LOCALE_INDEPENDENT=0)
target_compile_options(skerry_tflite PRIVATE -O1)
