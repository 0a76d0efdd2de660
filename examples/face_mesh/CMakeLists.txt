add_executable(example_face_mesh face_mesh.cpp)
target_link_libraries(example_face_mesh PRIVATE skerry::skerry)
