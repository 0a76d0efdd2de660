if(NOT SKERRY_PYTHON)
  return()
endif()
find_package(Python REQUIRED COMPONENTS Interpreter)

add_test(NAME clips COMMAND Python::Interpreter -m pytest -q WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(clips PROPERTIES ENVIRONMENT
                     "PYTHONPATH=${PROJECT_BINARY_DIR}/python;SKERRY_BUILD=${PROJECT_BINARY_DIR}")
