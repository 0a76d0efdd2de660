add_executable(example_replace_kernel main.cpp)
target_link_libraries(example_replace_kernel PRIVATE skerry::skerry)

skerry_expect(example_replace_kernel "my kernel ran.*55 is 200.*not on user: it takes 8-bit gray only" example_replace_kernel)
