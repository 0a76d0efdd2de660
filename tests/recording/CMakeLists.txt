if(NOT SKERRY_PYTHON)
  return()
endif()
add_test(NAME recording COMMAND Python::Interpreter -m pytest -q WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_property(TEST recording PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python SKERRY_CACHE_MB=0
             SKERRY=$<TARGET_FILE:skerry_cli>)
