# Compiles the libraries for arm64 on an x86-64 Debian or Ubuntu machine, to show that the sources are portable.
# It borrows the machine's own library headers, so it cannot link.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)

# libcurl's headers lie beside x86-64's C library, which must be searched after arm64's.
set(ENV{PKG_CONFIG_SYSTEM_INCLUDE_PATH} /usr/include:/usr/include/x86_64-linux-gnu)
set(CMAKE_C_FLAGS_INIT "-idirafter /usr/include/x86_64-linux-gnu")
set(CMAKE_LIBRARY_PATH /usr/lib/x86_64-linux-gnu)
