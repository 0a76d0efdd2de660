# Halide, OpenVINO with its oneTBB, and CUDA's header come as Python wheels. Those of the Python in use are searched
# after any prefix that the user gave.
set(SKERRY_CURE_Halide "Run `pip install halide==21.0.0`, or add it to CMAKE_PREFIX_PATH.")
set(SKERRY_CURE_OpenVINO "Run `pip install openvino==2026.5.1`, or add it to CMAKE_PREFIX_PATH.")
set(SKERRY_CURE_TBB "It comes with `pip install openvino==2026.5.1`, or add it to CMAKE_PREFIX_PATH.")
find_package(Python COMPONENTS Interpreter)
if(Python_FOUND)
  foreach(config halide/lib64/cmake openvino/cmake)
    string(REGEX MATCH "^[a-z]+" wheel ${config})
    execute_process(
      COMMAND ${Python_EXECUTABLE} -c "import importlib.util as u; print(u.find_spec('${wheel}').origin)"
      OUTPUT_VARIABLE origin OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET
    )
    if(origin MATCHES "^(.*)/${wheel}/__init__.py$")
      list(APPEND CMAKE_PREFIX_PATH ${CMAKE_MATCH_1}/${config})
    endif()
  endforeach()
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c "import nvidia.cuda_runtime as cuda; print(cuda.__path__[0])"
    OUTPUT_VARIABLE cuda OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET
  )
  list(APPEND CMAKE_PREFIX_PATH ${cuda})
endif()
