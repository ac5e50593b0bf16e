# Builds against glibc 2.28 with conda-forge's GCC, sysroot and static LLVM, which are in $PROF_PORTABLE_PREFIX.
set(PROF_PORTABLE ON)
set(portable_prefix "$ENV{PROF_PORTABLE_PREFIX}")
set(CMAKE_C_COMPILER "${portable_prefix}/bin/x86_64-conda-linux-gnu-gcc")
set(CMAKE_CXX_COMPILER "${portable_prefix}/bin/x86_64-conda-linux-gnu-g++")
set(CMAKE_PREFIX_PATH "${portable_prefix}")
set(CMAKE_SKIP_RPATH ON)
set(ZLIB_USE_STATIC_LIBS ON)
