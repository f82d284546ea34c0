#pragma once

// Each target takes any bytes, and aborts if a promise is broken.

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>

namespace meshbake::test {

/// Aborts with that message, unless it is empty.
void require(std::string_view broken_promise);

/// Writes a file of a folder that this process has to itself.
std::filesystem::path save(const std::filesystem::path& name, std::string_view bytes);

void fuzzModel(std::string_view extension, std::string_view bytes);
void fuzzMtl(std::string_view bytes);
void fuzzZip(std::string_view bytes);
void fuzzXml(std::string_view bytes);

void fuzzPack(std::string_view bytes);
void fuzzPreview(std::string_view bytes);
/// A libFuzzer mutator for those two.
size_t mutatePack(uint8_t* data, size_t size, size_t most, unsigned seed);
void fuzzImage(std::string_view bytes);

void fuzzSettings(std::string_view bytes);
void fuzzReport(std::string_view bytes);
void fuzzLedger(std::string_view bytes);

}  // namespace meshbake::test

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);
