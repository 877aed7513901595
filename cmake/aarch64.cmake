# Builds for arm64 on an x86-64 Debian machine, and runs the tests under qemu. scripts/make-arm64-root.sh puts the
# libraries into the build folder's `root`.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)

set(KASSAY_ARM64_ROOT ${CMAKE_BINARY_DIR}/root CACHE PATH "Debian's arm64 libraries")
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES KASSAY_ARM64_ROOT)
set(CMAKE_SYSROOT ${KASSAY_ARM64_ROOT})
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${CMAKE_SYSROOT})
set(ENV{PKG_CONFIG_LIBDIR} ${CMAKE_SYSROOT}/usr/lib/aarch64-linux-gnu/pkgconfig)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L ${CMAKE_SYSROOT})
