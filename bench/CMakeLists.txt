# A benchmark is a folder NAME with a script NAME.py, which `./dev bench NAME` runs. The script takes `--data DIR`, and
# does what it can without it. Beside it may be a CMakeLists.txt with the target bench_NAME, and a requirements.txt for
# peers in Python, which is installed without dependencies into .deps/bench-NAME.
# workers/ is no benchmark: it holds the programs and modules that set Skerry against OpenCV 5.
file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder ${folders})
  cmake_path(GET folder PARENT_PATH folder)
  add_subdirectory(${folder} EXCLUDE_FROM_ALL)
endforeach()
