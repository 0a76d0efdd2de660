skerry_test()
target_compile_definitions(test_io PRIVATE RTSP_SERVER="${CMAKE_CURRENT_SOURCE_DIR}/rtsp_server.py")
