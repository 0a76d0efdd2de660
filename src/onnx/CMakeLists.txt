skerry_layer(onnx USES core)
target_compile_options(skerry_onnx PRIVATE -O1)
