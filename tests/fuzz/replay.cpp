#include <array>
#include <iostream>
#include <random>

#include "core/base/files.h"
#include "core/base/text.h"
#include "tests/fuzz/targets.h"

// Runs a fuzz target without libFuzzer, on a file and on numbered mutations of it. Number 0 is the file
// itself.

namespace voxkiln {
namespace {

/// The same for a number on every system, so that a failure can be repeated.
std::string mutationOf(std::string bytes, std::int64_t number) {
    constexpr std::array<std::string_view, 8> kExtremes{std::string_view("\0\0\0\0", 4),
                                                        "\xFF\xFF\xFF\xFF",
                                                        "\xFF\xFF\xFF\x7F",
                                                        "\x80",
                                                        "-1",
                                                        "99999",
                                                        "1e99",
                                                        "\"["};
    std::mt19937 random(static_cast<std::uint32_t>(number));
    for (std::int64_t edits = number == 0 ? 0 : 1 + number % 3; edits > 0 && !bytes.empty(); --edits) {
        const std::size_t at = random() % bytes.size();
        const std::string_view extreme = kExtremes[random() % kExtremes.size()];
        switch (random() % 16) {
            case 0: bytes.resize(at); break;
            case 1: bytes.insert(at, extreme); break;
            case 2:
            case 3:
            case 4:
            case 5: bytes.replace(at, extreme.size(), extreme); break;
            default: bytes[at] = static_cast<char>(random());
        }
    }
    return bytes;
}

}  // namespace
}  // namespace voxkiln

int main(int argc, char** argv) {
    using namespace voxkiln;
    if (argc != 5) {
        std::cerr << "usage: voxkiln-fuzz-replay TARGET FILE FIRST LAST\n";
        return 2;
    }
    try {
        const FuzzTarget target = fuzzTargetNamed(argv[1]);
        const std::string seed = readSmallFile(argv[2], 64 << 20);
        for (auto number = parseInteger(argv[3]).value(); number <= parseInteger(argv[4]).value(); ++number) {
            std::cout << number << std::flush;
            std::cout << (target(mutationOf(seed, number)) ? " read\n" : " refused\n");
        }
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << "\n";
        return 1;
    }
}
