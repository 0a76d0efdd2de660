skerry_find_modules(Zip libzip>=1.7)
skerry_find_header(FLATBUFFERS_HEADERS flatbuffers/base.h FlatBuffers 2 MACROS FLATBUFFERS_VERSION_MAJOR)
skerry_layer(tflite USES core LIBRARIES PkgConfig::Zip)
target_include_directories(skerry_tflite SYSTEM PRIVATE ${FLATBUFFERS_HEADERS})
# Without its own locale, FlatBuffers needs no library.
target_compile_definitions(skerry_tflite PRIVATE FLATBUFFERS_LOCALE_INDEPENDENT=0)
target_compile_options(skerry_tflite PRIVATE -O1)
