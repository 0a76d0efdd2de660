# The package is put together in python/skerry under the build folder, where the tests import it.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/skerry)
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/skerry skerry/*.py skerry/*.pyi skerry/*.typed)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/_skerry_program ${CMAKE_CURRENT_BINARY_DIR}/_skerry_program SYMBOLIC)
foreach(module ${modules})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/skerry/${module} ${package}/${module} SYMBOLIC)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS core/*.cpp)
nanobind_add_module(skerry_python_core STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN skerry NOMINSIZE PROTECT_STACK
                    ${sources})
set_target_properties(skerry_python_core PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
target_link_libraries(skerry_python_core PRIVATE skerry)
target_compile_definitions(skerry_python_core PRIVATE SKERRY_VERSION="${PROJECT_VERSION}")
# The time goes to the library.
target_compile_options(skerry_python_core PRIVATE -O1)

add_custom_command(
  OUTPUT ${package}/_op_functions.pyi
  COMMAND Python::Interpreter -B -c "import skerry._ops; skerry._ops.write_stubs('skerry/_op_functions.pyi')"
  DEPENDS skerry_python_core skerry skerry/_ops.py
  VERBATIM
)
add_custom_target(skerry_python ALL DEPENDS ${package}/_op_functions.pyi)

if(NOT SKBUILD)
  return()
endif()
# Halide and OpenVINO are in the wheels beside it. scripts/wheel puts the other libraries into skerry.libs.
set_property(TARGET skerry PROPERTY INSTALL_RPATH
             $ORIGIN $ORIGIN/../skerry.libs $ORIGIN/../halide/lib64 $ORIGIN/../openvino/libs)
set_target_properties(skerry_python_core skerry_cli PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS skerry_python_core skerry skerry_halide_runtime skerry_cli
        LIBRARY DESTINATION skerry NAMELINK_SKIP
        RUNTIME DESTINATION skerry)
install(FILES ${package}/_op_functions.pyi DESTINATION skerry)
install(FILES ../examples/face_mesh/face_mesh.yaml ../scripts/fetch_demo_data.py DESTINATION _skerry_program)
