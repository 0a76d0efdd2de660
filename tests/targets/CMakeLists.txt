skerry_test(LIBRARIES nlohmann_json::nlohmann_json)
set_property(TEST targets PROPERTY ENVIRONMENT POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl)
