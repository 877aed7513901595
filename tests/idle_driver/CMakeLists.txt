# A stand-in for libcuda.so.1, which system/test_lost_gpu.py puts on the library path. Linking it makes
# it the one that unit/card_test.c loads.
add_library(idle_driver SHARED defaults.c card.c)
target_include_directories(idle_driver SYSTEM PRIVATE ${KASSAY_CUDA_ROOT}/include)
set_target_properties(idle_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1)
target_link_libraries(card_test PRIVATE idle_driver)
