# The engine is optional, so headers that are too old, such as Debian 13's, count as none.
set(least_api 24)
function(skerry_check_onnxruntime is_valid folder)
  skerry_header_version(api ${folder}/onnxruntime_c_api.h ORT_API_VERSION)
  if(NOT api GREATER_EQUAL least_api)
    message(STATUS "Passing over ONNX Runtime 1.${api} in ${folder}")
    set(${is_valid} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_path(ONNXRUNTIME_HEADERS onnxruntime_cxx_api.h PATH_SUFFIXES onnxruntime/core/session onnxruntime
          VALIDATOR skerry_check_onnxruntime)
set(ONNXRUNTIME_LIBRARY libonnxruntime.so.1 CACHE STRING "What is opened when a model first needs ONNX Runtime")

skerry_layer(onnxruntime USES core onnx store LIBRARIES ${CMAKE_DL_LIBS})
target_compile_options(skerry_onnxruntime PRIVATE -O1)
if(NOT SKERRY_ONNXRUNTIME)
  target_compile_definitions(skerry_onnxruntime PRIVATE SKERRY_WHY_LEFT_OUT="Build Skerry with SKERRY_ONNXRUNTIME on")
  return()
elseif(NOT ONNXRUNTIME_HEADERS)
  # pip shows no warning of a build that succeeds, so the engine's error says the same.
  string(CONCAT why
    "The build found no headers of ONNX Runtime 1.${least_api} or later. Skerry's wheel has this engine. "
    "To build it, run `micromamba create --no-deps -p ~/ort -c conda-forge onnxruntime-cpp=1.${least_api}`, "
    "or unpack ONNX Runtime's own release into ~/ort. Then build again with CMAKE_PREFIX_PATH=~/ort, as in "
    "`CMAKE_PREFIX_PATH=~/ort pip install --force-reinstall --no-cache-dir 'skerry[onnxruntime] @ git+URL'`"
  )
  message(WARNING "The engine for ONNX Runtime is left out. ${why}")
  target_compile_definitions(skerry_onnxruntime PRIVATE "SKERRY_WHY_LEFT_OUT=\"${why}\"")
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
