# What `cmake --install` copies, and the Debian package that CPack makes of it.

include(GNUInstallDirs)

install(TARGETS kassay)
install(PROGRAMS scripts/get-toolkit.sh TYPE BIN RENAME kassay-get-toolkit)
install(FILES docs/kassay.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES deploy/kassay.service DESTINATION lib/systemd/system)
install(FILES deploy/kassay.sysusers DESTINATION lib/sysusers.d RENAME kassay.conf)
install(FILES deploy/kassay.conf deploy/nats.conf deploy/worker.conf deploy/grafana/kassay.json
        DESTINATION ${CMAKE_INSTALL_DATADIR}/kassay/deploy)
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/kassay)
install(FILES README.md TYPE DOC OPTIONAL)
install(DIRECTORY docs TYPE DOC PATTERN kassay.1 EXCLUDE)

# The program embeds these two libraries, so their licences go with it.
foreach(library chart.js highlight.js)
    install(FILES /usr/share/doc/libjs-${library}/copyright TYPE DOC RENAME copyright.${library} OPTIONAL)
endforeach()

# A toolkit that `make` fetched must outlive the checkout. It stays out of the package, being NVIDIA's to hand out.
if(KASSAY_CUDA_ROOT STREQUAL "${PROJECT_SOURCE_DIR}/.toolkit")
    install(DIRECTORY ${KASSAY_CUDA_ROOT}/ DESTINATION lib/kassay/cuda COMPONENT toolkit USE_SOURCE_PERMISSIONS
            MESSAGE_NEVER)
endif()
install(DIRECTORY .cutlass/ DESTINATION lib/kassay/cutlass COMPONENT toolkit MESSAGE_NEVER OPTIONAL)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} kassay Unspecified /)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "kassay")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Extracts the CUDA from a model's response, compiles it, checks it against a reference,
times it and sorts it into a tier. It needs NVRTC, nvcc and the headers of CUDA 13,
which kassay-get-toolkit fetches where the machine has none.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++, python3-pip, python3-venv")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/deploy/debian/postinst
    ${PROJECT_SOURCE_DIR}/deploy/debian/prerm ${PROJECT_SOURCE_DIR}/deploy/debian/postrm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
