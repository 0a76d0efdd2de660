skerry_layer(halide_absent ONLY_IN skerry_runtime_only USES core halide_load)
