# Included in LLVM's own project by build_windows_llvm.sh. Most of that build's time goes on reading the same headers
# again, so these libraries are compiled several files at a time.

# unity_build(TARGET [FILE...]): the files are those whose private names clash with their neighbours'.
function(unity_build target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
  get_target_property(folder ${target} SOURCE_DIR)
  foreach(file ${ARGN})
    set_source_files_properties("${folder}/${file}.cpp" TARGET_DIRECTORY ${target} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endforeach()
endfunction()

function(choose_unity_builds)
  unity_build(LLVMCore DIBuilder DebugInfo)
  unity_build(LLVMDebugInfoCodeView MergingTypeTableBuilder TypeDumpVisitor TypeRecordMapping)
  unity_build(LLVMDebugInfoDWARF)
  unity_build(LLVMDebugInfoPDB)
  unity_build(LLVMMC MCSectionWasm WinCOFFObjectWriter)
  unity_build(LLVMObject MachOUniversal Minidump ModuleSymbolTable OffloadBinary)
  unity_build(LLVMRemarks)
  unity_build(LLVMX86Desc)
endfunction()

# The targets do not exist yet.
cmake_language(DEFER CALL choose_unity_builds)
