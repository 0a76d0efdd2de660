# skerry_layer(NAME [ONLY_IN library] [USES layer...] [LIBRARIES library...])
#
# Makes the sources below the current folder the object library skerry_NAME, a part of libskerry and of
# libskerry_runtime. Ops, kernels and backends register themselves in static initialisers, which a static library
# would drop.
#
# src/ is on no include path. Each layer gets a folder that holds only links to itself and to platform/, so
# "core/node.hpp" is found by the layers that use core, and any other include fails the build.
function(skerry_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "ONLY_IN" "USES;LIBRARIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  # Programs that run during the build, and the routines that kernels call, have targets of their own.
  list(FILTER sources EXCLUDE REGEX "/(tools|platform/x86)/[^/]*$")

  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
  set(root ${PROJECT_BINARY_DIR}/layers/${name})
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY ${root}/${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${folder} SYMBOLIC)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/platform ${root}/platform SYMBOLIC)

  add_library(skerry_${name} OBJECT ${sources})
  # A project that fetches Skerry and names no build type would get it unoptimised.
  target_compile_options(skerry_${name} PRIVATE $<$<CONFIG:>:-O2>)
  # A build that is not optimised, such as a sanitizer's, would spend most of its time on the standard headers.
  if(CMAKE_CXX_FLAGS_RELEASE MATCHES -O0)
    target_precompile_headers(skerry_${name} PRIVATE
                              <algorithm> <filesystem> <fmt/core.h> <functional> <map> <memory> <variant>)
  endif()
  # Clang would hide each public function that is defined in a namespace without SKERRY_API. So its build exports all
  # of the namespace skerry.
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    set_target_properties(skerry_${name} PROPERTIES CXX_VISIBILITY_PRESET default)
  endif()
  list(TRANSFORM arg_USES PREPEND skerry_)
  target_include_directories(skerry_${name} PUBLIC ${PROJECT_SOURCE_DIR}/include ${root})
  target_link_libraries(skerry_${name} PUBLIC ${arg_USES} fmt::fmt PRIVATE ${arg_LIBRARIES})
  if(NOT arg_ONLY_IN)
    set(arg_ONLY_IN skerry skerry_runtime_only)
  endif()
  foreach(library ${arg_ONLY_IN})
    target_link_libraries(${library} PRIVATE skerry_${name})
  endforeach()
  if(skerry IN_LIST arg_ONLY_IN)
    set_property(GLOBAL APPEND PROPERTY SKERRY_LAYERS skerry_${name})
  endif()
endfunction()
