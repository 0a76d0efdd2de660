skerry_test()
target_compile_definitions(test_quantize PRIVATE SKERRY_ROOT="${PROJECT_SOURCE_DIR}")
