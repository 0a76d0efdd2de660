skerry_layer(quantize USES core io models api compare LIBRARIES nlohmann_json::nlohmann_json)
# The time goes to the pipelines and to NNCF.
target_compile_options(skerry_quantize PRIVATE -Og)

# The script is built in, so that any Python with NNCF will do.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS convert.py)
file(READ convert.py script)
file(CONFIGURE OUTPUT convert.inc CONTENT "R\"script(@script@)script\"" @ONLY)
set_source_files_properties(converter.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
