# 32-bit builds of the workloads of both systems, in <build>/workloads/32 under the names that the 64-bit ones have.
# None keeps frame pointers, and the hosts are stripped.
set(out "${PROJECT_BINARY_DIR}/workloads/32")
file(MAKE_DIRECTORY "${out}/pe")
set(gcc g++ -m32)
set(mingw i686-w64-mingw32-g++-posix -static)
set(msvc clang-19 --target=i686-pc-windows-msvc -B/usr/lib/llvm-19/bin -fuse-ld=lld -nostdlib -fno-exceptions -fno-rtti
         -fno-stack-protector -Wl,/noimplib,/safeseh:no "${CMAKE_CURRENT_SOURCE_DIR}/msvc_runtime.s")

# workload_32(FILE SOURCES file... COMMAND word...)
function(workload_32 file)
  cmake_parse_arguments(PARSE_ARGV 1 own "" "" "SOURCES;COMMAND")
  list(TRANSFORM own_SOURCES PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
  add_custom_command(OUTPUT "${out}/${file}" DEPENDS ${own_SOURCES} ../burn.h msvc_runtime.s VERBATIM
    COMMAND ${own_COMMAND} -fomit-frame-pointer -Wall -Wextra ${werror} "-I${PROJECT_SOURCE_DIR}" ${own_SOURCES} -o "${out}/${file}")
  set(files ${files} "${out}/${file}" PARENT_SCOPE)
endfunction()

set(program -std=c++20 -O2 -s)
workload_32(host SOURCES ../host.cpp ../linux/host_system.cpp COMMAND ${gcc} ${program} -D_FILE_OFFSET_BITS=64)
workload_32(sensitive SOURCES ../linux/sensitive.cpp COMMAND ${gcc} -std=c++20 -O2)
workload_32(host.exe SOURCES ../host.cpp ../windows/host_system.cpp COMMAND ${mingw} ${program})
workload_32(msvc_host.exe SOURCES msvc_host.cpp
            COMMAND ${msvc} -O2 -Wl,/entry:start,/subsystem:console /usr/i686-w64-mingw32/lib/libkernel32.a)

set(library -O2 -g -shared)
workload_32(libplugin.so SOURCES ../plugin.cpp COMMAND ${gcc} ${library} -fPIC)
workload_32(libcounted.so SOURCES ../counted.cpp COMMAND ${gcc} ${library} -fPIC)
workload_32(libstacks.so SOURCES stacks.cpp COMMAND ${gcc} ${library} -fPIC)
workload_32(pe/gnu_plugin.dll SOURCES ../plugin.cpp COMMAND ${mingw} ${library} -DNAMESPACE=delta)
workload_32(pe/pdb_plugin.dll SOURCES ../plugin.cpp COMMAND ${msvc} ${library} -gcodeview -Wl,/noentry)
# These ask for their host's address, so the loader moves them, and rewrites the addresses in their code.
workload_32(pe/counted_mingw.dll SOURCES ../counted.cpp COMMAND ${mingw} ${library} -Wl,--image-base,0x400000)
workload_32(pe/counted_msvc.dll SOURCES ../counted.cpp
            COMMAND ${msvc} ${library} -gcodeview -Wl,/noentry,/base:0x400000)

# For single-stepping, in the process of `empty`, which has room for them at 0x10000000.
workload_32(empty SOURCES empty.s COMMAND ${gcc} -nostdlib -static -Wl,--section-start=.room=0x10000000,--no-warn-rwx-segments)
set(frames SOURCES ../pe/frames.cpp COMMAND)
set(bare -shared -nostdlib -fno-exceptions -fno-stack-protector)
set(mingw_frames ${frames} ${mingw} ${bare} -Wl,-e,0,--image-base,0x10000000,--undefined=___chkstk_ms -lgcc)
foreach(level O0 O2)
  workload_32(libframes_${level}.so ${frames} ${gcc} ${bare} -fPIC -${level})
  workload_32(pe/frames_mingw_${level}.dll ${mingw_frames} -${level} -s)
  workload_32(pe/frames_msvc_${level}.dll ${frames} ${msvc} -shared -Wl,/noentry -${level} -g -gcodeview)
endforeach()
workload_32(pe/frames_mingw_no_tables.dll ${mingw_frames} -O2 -s -fno-asynchronous-unwind-tables)
workload_32(pe/frames_msvc_no_pdb.dll ${frames} ${msvc} -shared -Wl,/noentry -O2)

add_custom_target(workloads_32 DEPENDS ${files})
add_dependencies(workloads workloads_32)
