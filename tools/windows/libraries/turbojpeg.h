#pragma once

// As much of TurboJPEG 3's interface as meshbake uses, over Debian 13's version 2.

#include <stddef.h>
#include <turbojpeg2.h>

enum { TJINIT_DECOMPRESS };
enum { TJPARAM_JPEGWIDTH, TJPARAM_JPEGHEIGHT, TJPARAM_SCANLIMIT };

struct Tj3Decoder {
  tjhandle old = tjInitDecompress();
  int parameters[3] = {-1, -1, 0};
};

inline Tj3Decoder& tj3DecoderOf(tjhandle handle) {
  return *static_cast<Tj3Decoder*>(handle);
}

inline tjhandle tj3Init(int /*kind*/) {
  return new Tj3Decoder;
}

inline void tj3Destroy(tjhandle handle) {
  tjDestroy(tj3DecoderOf(handle).old);
  delete &tj3DecoderOf(handle);
}

inline char* tj3GetErrorStr(tjhandle handle) {
  return tjGetErrorStr2(tj3DecoderOf(handle).old);
}

inline int tj3GetErrorCode(tjhandle handle) {
  return tjGetErrorCode(tj3DecoderOf(handle).old);
}

inline int tj3Get(tjhandle handle, int parameter) {
  return tj3DecoderOf(handle).parameters[parameter];
}

inline void tj3Set(tjhandle handle, int parameter, int value) {
  tj3DecoderOf(handle).parameters[parameter] = value;
}

inline int tj3DecompressHeader(tjhandle handle, const unsigned char* file, size_t size) {
  auto& [old, parameters] = tj3DecoderOf(handle);
  int unused = 0;
  return tjDecompressHeader3(old, file, size, &parameters[TJPARAM_JPEGWIDTH],
                             &parameters[TJPARAM_JPEGHEIGHT], &unused, &unused);
}

/// Any limit on the scans counts as 500.
inline int tj3Decompress8(tjhandle handle, const unsigned char* file, size_t size,
                          unsigned char* pixels, int pitch, int format) {
  const int flags = tj3Get(handle, TJPARAM_SCANLIMIT) > 0 ? TJFLAG_LIMITSCANS : 0;
  return tjDecompress2(tj3DecoderOf(handle).old, file, size, pixels, 0, pitch, 0, format, flags);
}
