add_library(lookup_backend MODULE lookup_backend.cpp)
target_link_libraries(lookup_backend PRIVATE skerry::skerry)

add_executable(example_backend main.cpp)
target_link_libraries(example_backend PRIVATE skerry::skerry)

skerry_expect(example_backend "negative on lookup.*multiply.*add.*bitwise_not.*island soft.*equal to the reference"
              example_backend $<TARGET_FILE:lookup_backend>)
