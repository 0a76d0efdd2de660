find_path(ONNXRUNTIME_HEADERS onnxruntime_cxx_api.h PATH_SUFFIXES onnxruntime/core/session onnxruntime)
set(ONNXRUNTIME_LIBRARY libonnxruntime.so.1 CACHE STRING "What is opened when a model first needs ONNX Runtime")

skerry_layer(onnxruntime USES core onnx store LIBRARIES ${CMAKE_DL_LIBS})
target_compile_options(skerry_onnxruntime PRIVATE -O1)
if(NOT SKERRY_ONNXRUNTIME)
  return()
elseif(NOT ONNXRUNTIME_HEADERS)
  message(WARNING "ONNX Runtime's headers were not found, so that engine is left out. "
                  "With micromamba on the PATH, ./dev installs them.")
  return()
endif()

# ONNX Runtime ignores a session key that it does not know, so Skerry checks them against this header.
file(READ ${ONNXRUNTIME_HEADERS}/onnxruntime_session_options_config_keys.h header)
string(REGEX MATCHALL "=[ \n]+\"[a-z]+\\.[a-z0-9_.]+\"" keys "${header}")
list(TRANSFORM keys REPLACE "=[ \n]+" "")
list(JOIN keys "," keys)

# It is opened by name, along the run path, so that an installed Skerry finds its own copy.
cmake_path(GET ONNXRUNTIME_LIBRARY FILENAME library)
cmake_path(GET ONNXRUNTIME_LIBRARY PARENT_PATH folder)
target_link_directories(skerry_onnxruntime INTERFACE ${folder})

target_include_directories(skerry_onnxruntime SYSTEM PRIVATE ${ONNXRUNTIME_HEADERS})
target_compile_definitions(skerry_onnxruntime PRIVATE
  ORT_API_MANUAL_INIT
  SKERRY_ONNXRUNTIME_LIBRARY="${library}"
  SKERRY_ONNXRUNTIME_KEYS=${keys}
)
target_precompile_headers(skerry_onnxruntime PRIVATE <onnxruntime_cxx_api.h>)
