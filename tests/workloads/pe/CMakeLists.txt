# DLLs of both Windows toolchains, for the tests of PE unwinding and names. They import nothing and need no
# relocation, so Linux can run their code too. All are built into <build>/workloads/pe.
set(out "${PROJECT_BINARY_DIR}/workloads/pe")
file(MAKE_DIRECTORY "${out}")
set(freestanding -Wall -Wextra ${werror} -fno-exceptions -fno-rtti -fno-stack-protector "-I${PROJECT_SOURCE_DIR}")
set(clang clang-19 --target=x86_64-pc-windows-msvc)
set(headers ../burn.h)

# pe_dll(NAME MINGW|MSVC SOURCES file... [FLAGS flag...])
function(pe_dll name toolchain)
  cmake_parse_arguments(PARSE_ARGV 2 dll "" "" "SOURCES;FLAGS")
  list(TRANSFORM dll_SOURCES PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
  if(toolchain STREQUAL "MINGW")
    set(command x86_64-w64-mingw32-g++-posix -mcmodel=small -Wl,-e,0 ${dll_SOURCES} -lgcc)
  else()
    set(command ${clang} -B/usr/lib/llvm-19/bin -fuse-ld=lld -Wl,/noentry,/noimplib ${dll_SOURCES} "${CMAKE_CURRENT_SOURCE_DIR}/msvc_runtime.s")
  endif()
  add_custom_command(OUTPUT "${out}/${name}.dll"
    COMMAND ${command} -shared -nostdlib ${freestanding} ${dll_FLAGS} -o "${out}/${name}.dll"
    DEPENDS ${dll_SOURCES} ${headers} msvc_runtime.s
    VERBATIM)
  set(dlls ${dlls} "${out}/${name}.dll" PARENT_SCOPE)
endfunction()

foreach(level O0 O2)
  pe_dll(frames_mingw_${level} MINGW SOURCES frames.cpp FLAGS -${level})
  pe_dll(frames_msvc_${level} MSVC SOURCES frames.cpp FLAGS -${level})
endforeach()
pe_dll(handwritten MSVC SOURCES handwritten.s FLAGS -Wno-unused-command-line-argument)

set(plugin SOURCES ../plugin.cpp FLAGS -O2)
pe_dll(pdb_plugin MSVC ${plugin} -g -gcodeview -DNAMESPACE=alpha)
# These two have other code, but the same address, size and timestamp.
set(twin -g -Wl,--image-base,0x300000000,--no-insert-timestamp)
pe_dll(gnu_plugin MINGW ${plugin} ${twin} -DNAMESPACE=delta)
pe_dll(gnu_alpha MINGW ${plugin} ${twin} -DNAMESPACE=alpha -DSIX=7)
pe_dll(hidden_msvc MSVC SOURCES ../hidden.cpp FLAGS -O2)
pe_dll(hidden_mingw MINGW SOURCES ../hidden.cpp FLAGS -O2 -s)
pe_dll(counted_msvc MSVC SOURCES ../counted.cpp FLAGS -O2 -g -gcodeview)
# This one throws, so it has the whole runtime.
add_custom_command(OUTPUT "${out}/counted_mingw.dll" DEPENDS ../counted.cpp ${headers} VERBATIM
  COMMAND x86_64-w64-mingw32-g++-posix -O2 -g -shared -static "-I${PROJECT_SOURCE_DIR}"
          "${CMAKE_CURRENT_SOURCE_DIR}/../counted.cpp" -o "${out}/counted_mingw.dll")
list(APPEND dlls "${out}/counted_mingw.dll")

add_custom_target(pe_workloads DEPENDS ${dlls})
add_dependencies(workloads pe_workloads)
