# `cmake --install`, the config for find_package(skerry), and CPack. The wheel has its own rules, in python/.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(private_libraries ${CMAKE_INSTALL_LIBDIR}/skerry)
set(config ${CMAKE_INSTALL_LIBDIR}/cmake/skerry)

# Every path is relative, so the tree can be moved.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(skerry skerry_runtime_only PROPERTIES INSTALL_RPATH "$ORIGIN;$ORIGIN/skerry")
set_target_properties(skerry_cli skerry_runtime_cli PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
set_target_properties(skerry_cli PROPERTIES EXPORT_NAME program)
set_target_properties(skerry_halide_runtime PROPERTIES EXPORT_NAME halide_runtime)

install(TARGETS skerry skerry_runtime_only skerry_halide_runtime skerry_cli EXPORT skerry
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS skerry_runtime_cli)
install(DIRECTORY include/skerry TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(DIRECTORY docs/ TYPE DOC)

install(EXPORT skerry NAMESPACE skerry:: FILE skerryConfig.cmake DESTINATION ${config})
write_basic_package_version_file(skerryConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/skerryConfigVersion.cmake DESTINATION ${config})

# Copies a dependency that is no system package, with the plugins that it opens and its licence.
function(skerry_install_dependency name library)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "FILES;LICENSES")
  cmake_path(GET library PARENT_PATH folder)
  if(NOT IS_ABSOLUTE ${library} OR folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
    return()
  endif()
  list(TRANSFORM arg_FILES PREPEND ${folder}/)
  file(GLOB files ${arg_FILES})
  install(FILES ${files} DESTINATION ${private_libraries})
  list(TRANSFORM arg_LICENSES PREPEND ${folder}/)
  file(GLOB licenses LIST_DIRECTORIES false ${arg_LICENSES})
  install(FILES ${licenses} DESTINATION ${CMAKE_INSTALL_DOCDIR}/licenses/${name})
endfunction()

find_package(Halide REQUIRED COMPONENTS Halide)
get_target_property(halide Halide::Halide LOCATION)
get_target_property(tbb TBB::tbb LOCATION)
skerry_install_dependency(halide ${halide} FILES libHalide.so* LICENSES ../../halide-*/licenses/*)
if(SKERRY_OPENVINO)
  find_package(OpenVINO REQUIRED COMPONENTS Runtime)
  get_target_property(openvino openvino::runtime LOCATION)
  skerry_install_dependency(openvino ${openvino} FILES libopenvino* cache.json
                            LICENSES ../../openvino-*/licenses/* ../../openvino-*/licenses/*/*)
endif()
skerry_install_dependency(tbb ${tbb} FILES libtbb*.so* libhwloc.so* LICENSES ../../openvino-*/licenses/*/*tbb*)
if(SKERRY_ONNXRUNTIME AND ONNXRUNTIME_HEADERS)
  skerry_install_dependency(onnxruntime ${ONNXRUNTIME_LIBRARY} FILES libonnxruntime*.so*
                            LICENSES ../LICENSE ../ThirdPartyNotices.txt)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME skerry-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  include(CPack)
endif()
