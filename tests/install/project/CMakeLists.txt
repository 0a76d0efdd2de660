# A user's project, which takes Skerry installed or, given SKERRY_GIT or its source folder, builds it.
cmake_minimum_required(VERSION 3.25)
project(outside CXX)

if(SKERRY_GIT OR FETCHCONTENT_SOURCE_DIR_SKERRY)
  include(FetchContent)
  FetchContent_Declare(skerry GIT_REPOSITORY "${SKERRY_GIT}" GIT_TAG HEAD)
  FetchContent_MakeAvailable(skerry)
else()
  find_package(skerry 0.1 REQUIRED)
endif()

add_executable(face_mesh ${EXAMPLES}/face_mesh/face_mesh.cpp)
target_link_libraries(face_mesh PRIVATE skerry::skerry)

add_library(exposure MODULE ${EXAMPLES}/plain_op/exposure.cpp)
target_link_libraries(exposure PRIVATE skerry::runtime)
