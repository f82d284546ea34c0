// Which pages are there, and which are wanted.

uint pageWordOf(uint page) {
  return Words(frame.page_words).at[page];
}

bool isLoaded(MbGroupRecord group) {
  return pageWordOf(group.lead_page) != MB_NONE;
}

// Tells the CPU that a group's error shows, and up to which threshold it would.
void demand(Sight sight, MbGroupRecord group) {
  float gap = max(distance(group.center, sight.eye) - group.radius, sight.near_distance);
  uint urgency = floatBitsToUint(
      sight.evenness > 0 && group.error < kMostUrgent
          ? clamp(group.error / max(gap * sight.evenness, 1e-30), 1 / kMostUrgent, kMostUrgent)
          : kMostUrgent);
  // Many ask for one page, and a read is far cheaper.
  Results pages = Results(frame.demand);
  if (pages.at[group.lead_page] < urgency) atomicMax(pages.at[group.lead_page], urgency);
}
