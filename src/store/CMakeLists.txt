skerry_find_header(XXHASH_INCLUDE_DIR xxhash.h xxHash 0.8 MACROS XXH_VERSION_MAJOR XXH_VERSION_MINOR)
skerry_layer(store USES core io LIBRARIES nlohmann_json::nlohmann_json)
target_include_directories(skerry_store SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_precompile_headers(skerry_store PRIVATE <nlohmann/json.hpp>)
# The time goes to hashing, and optimising the rest would triple the build.
target_compile_options(skerry_store PRIVATE -Og)
set_source_files_properties(blob.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
