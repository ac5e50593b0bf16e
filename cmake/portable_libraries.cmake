# For the portable prof: the C libraries as Debian's static archives. An archive names no version of glibc's functions,
# so it takes the sysroot's, and the link fails if it needs a later one.
set(debian_libraries /usr/lib/x86_64-linux-gnu)
set(PROF_ELFUTILS "${debian_libraries}" CACHE PATH "The folder of libdw.a and libelf.a; see cmake/relinking.txt")

# Debian's headers of these libraries and of the kernel, without those of its glibc.
file(GLOB unwind_headers /usr/include/x86_64-linux-gnu/libunwind*.h)
foreach(header ${unwind_headers} elfutils libelf.h gelf.h dwarf.h lzma lzma.h bpf linux asm-generic
               x86_64-linux-gnu/asm x86_64-linux-gnu/curl)
  cmake_path(ABSOLUTE_PATH header BASE_DIRECTORY /usr/include)
  cmake_path(GET header FILENAME name)
  file(CREATE_LINK "${header}" "${borrowed}/${name}" SYMBOLIC)
endforeach()
set(bpf_INCLUDE_DIRS "${borrowed}")

add_library(PkgConfig::cfi INTERFACE IMPORTED)
target_link_libraries(PkgConfig::cfi INTERFACE "${PROF_ELFUTILS}/libdw.a" "${PROF_ELFUTILS}/libelf.a"
  ${debian_libraries}/libunwind-x86_64.a ${debian_libraries}/libunwind.a ${debian_libraries}/liblzma.a ZLIB::ZLIB)
add_library(PkgConfig::bpf INTERFACE IMPORTED)
target_link_libraries(PkgConfig::bpf INTERFACE ${debian_libraries}/libbpf.a "${PROF_ELFUTILS}/libelf.a" ${ZLIB_LIBRARIES})
set(exceptions_library gcc_eh)
# Debian's libunwind.a is not position-independent.
target_link_options(prof_options INTERFACE -static-libstdc++ -static-libgcc -no-pie)
target_link_libraries(prof_options INTERFACE ${CMAKE_DL_LIBS} rt)

# LLVM's package asks for the shared zstd.
get_target_property(support_needs LLVMSupport INTERFACE_LINK_LIBRARIES)
list(TRANSFORM support_needs REPLACE "^zstd::libzstd_shared$" zstd::libzstd_static)
set_target_properties(LLVMSupport PROPERTIES INTERFACE_LINK_LIBRARIES "${support_needs}")
