#include "meshbake/reader.h"

const char* mbResultText(MbResult result) {
  switch (result) {
    case MB_OK:
      return "no error";
    case MB_ERROR_NOT_A_PACK:
      return "not a meshbake pack";
    case MB_ERROR_NEWER_VERSION:
      return "written in a newer version of the pack format than 1; update meshbake";
    case MB_ERROR_TRUNCATED:
      return "the pack is truncated";
    case MB_ERROR_CHECKSUM:
      return "the pack is damaged: a checksum does not match";
    case MB_ERROR_MALFORMED:
      return "the pack is malformed";
    case MB_ERROR_BUDGET:
      return "the pack needs more memory than the budget allows";
    case MB_ERROR_OUT_OF_MEMORY:
      return "out of memory";
    case MB_ERROR_ARGUMENT:
      return "the pack cannot give the page or layout that was asked for";
  }
  return "unknown error";
}
