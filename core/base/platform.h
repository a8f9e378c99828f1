#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

// Everything that differs between operating systems.

namespace voxkiln {

/// The variable's value, or nothing if it is unset or empty.
std::optional<std::string> environmentVariable(const std::string& name);
/// No other thread may be running.
void setEnvironmentVariable(const std::string& name, const std::string& value);
/// The arguments after the program's name, as UTF-8.
std::vector<std::string> commandLineArguments(int argc, char** argv);
bool standardErrorIsTerminal();
/// Makes the terminal read what is printed as UTF-8, until the program ends.
void printAsUtf8();

// These three are empty if the system names no such folder.
std::filesystem::path homeDirectory();
std::filesystem::path configDirectory();
std::filesystem::path cacheDirectory();

/// The RAM that this process can use, which in a container or a batch job is less than the machine has.
std::uint64_t usableMemory();
/// Asks for large pages, which make the first write to a big array several times faster.
void adviseLargePages(void* memory, std::size_t bytes);

/// A file that many threads read and write at once. Failures throw FileError.
class RandomAccessFile {
public:
    enum class Mode {
        Read,
        Write,  ///< created or emptied; can be read too
    };

    RandomAccessFile(std::filesystem::path path, Mode mode);
    ~RandomAccessFile();
    RandomAccessFile(const RandomAccessFile&) = delete;
    RandomAccessFile& operator=(const RandomAccessFile&) = delete;

    /// Fills all of `out`; a file that ends early is an error.
    void read(std::uint64_t offset, std::span<std::byte> out) const;
    void write(std::uint64_t offset, std::span<const std::byte> data);

private:
    std::filesystem::path path_;
    std::intptr_t handle_;
};

}  // namespace voxkiln
