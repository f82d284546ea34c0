#pragma once

// What an open pack holds beside its public MbInfo.

#include <span>

#include "meshbake/reader.h"
#include "reader/arena.hpp"

namespace meshbake::reader {

struct PageDetails {
  uint32_t plain_bytes, crc;
  uint32_t first_group, group_count;
};

/// Fills the pack from its decompressed directory, and checks every index in it.
MbResult readDirectory(std::span<const uint8_t> directory, MbPack& pack);

}  // namespace meshbake::reader

struct MbPack {
  meshbake::reader::Arena arena;
  MbInfo info;
  const meshbake::reader::PageDetails* page_details;
  const uint32_t* joint_limits;  ///< Per mesh, the joint count of its smallest skin.
};
