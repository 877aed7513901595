# A stand-in for libcuda.so.1, which system/test_lost_gpu.py puts on the library path.
add_library(idle_driver SHARED defaults.c card.c)
target_include_directories(idle_driver SYSTEM PRIVATE ${KASSAY_CUDA_ROOT}/include)
set_target_properties(idle_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1)
