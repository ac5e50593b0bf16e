# Writes a C++ file that defines NAME, a span that HEADER declares, as the bytes of the file INPUT.
# Usage: cmake -DINPUT=... -DOUTPUT=... -DHEADER=... -DNAME=... -P embed_bytes.cmake
file(READ "${INPUT}" bytes HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
file(WRITE "${OUTPUT}" "#include \"${HEADER}\"
alignas(8) static const unsigned char bytes[] = {${bytes}};
constinit const std::span<const unsigned char> ${NAME} = bytes;
")
