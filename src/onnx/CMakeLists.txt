skerry_find_header(PROTOZERO_INCLUDE_DIR protozero/version.hpp protozero 1.7
                   MACROS PROTOZERO_VERSION_MAJOR PROTOZERO_VERSION_MINOR)
skerry_layer(onnx USES core)
target_include_directories(skerry_onnx SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
target_compile_options(skerry_onnx PRIVATE -O1)
