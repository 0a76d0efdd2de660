skerry_layer(runtime USES core LIBRARIES Threads::Threads)
# Its headers include oneTBB's.
target_link_libraries(skerry_runtime PUBLIC TBB::tbb)
