skerry_test(LIBRARIES nlohmann_json::nlohmann_json)
target_sources(test_targets PRIVATE ${PROJECT_SOURCE_DIR}/bench/workers/skerry/chains.cpp)
set_property(TEST targets PROPERTY ENVIRONMENT POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl)
