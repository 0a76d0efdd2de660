skerry_test()
set_property(SOURCE peers.cpp PROPERTY COMPILE_DEFINITIONS SUPPORT_FOLDER="${PROJECT_SOURCE_DIR}/tests/support")
