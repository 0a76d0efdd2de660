if(NOT SKERRY_PYTHON)
  return()
endif()
find_package(Python REQUIRED COMPONENTS Interpreter)

function(skerry_pytest name)
  add_test(NAME ${name} COMMAND Python::Interpreter -m pytest -q ${ARGN} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT
                       "PYTHONPATH=${PROJECT_BINARY_DIR}/python;SKERRY_BUILD=${PROJECT_BINARY_DIR}")
endfunction()

skerry_pytest(python --ignore test_ray.py)
skerry_pytest(ray test_ray.py)
set_tests_properties(ray PROPERTIES TIMEOUT 1200)
