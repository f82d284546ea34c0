#include "platform/memory.hpp"

#include <algorithm>
#include <cstdlib>

#include "platform/windows/win32.hpp"

namespace meshbake::platform {

// Large pages take a privilege that users lack.
void* allocate(size_t bytes) {
  return std::malloc(bytes);
}

// The heap has no such setting, and hands large blocks back as they are freed.
void keepFreedMemory() {}
void limitKeptMemory(uint64_t /*bytes*/) {}
void prepareThreadHeap() {}
void releaseFreedMemory() {}

uint64_t physicalMemory() {
  MEMORYSTATUSEX machine = {};
  machine.dwLength = sizeof machine;
  GlobalMemoryStatusEx(&machine);
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION job = {};
  QueryInformationJobObject(nullptr, JobObjectExtendedLimitInformation, &job, sizeof job, nullptr);
  const bool is_limited = (job.BasicLimitInformation.LimitFlags & JOB_OBJECT_LIMIT_JOB_MEMORY) != 0;
  return std::min<uint64_t>(machine.ullTotalPhys, is_limited ? job.JobMemoryLimit : UINT64_MAX);
}

}  // namespace meshbake::platform
