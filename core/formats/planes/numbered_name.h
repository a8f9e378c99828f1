#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace voxkiln {

/// A number in a file's name, such as the 7 of "z007".
struct NameCounter {
    std::string label;  ///< the letters before it, in lower case
    std::int64_t value = 0;
    std::string channel;    ///< the name that goes with it, as in "w1DAPI"
    std::size_t begin = 0;  ///< where it stands in the path, with that name
    std::size_t length = 0;
    /// A depth, such as "z-1.5" or "1.5um", may have decimals and a sign. Its value counts thousandths.
    bool isDepth = false;
    bool followsHyphen = false;  ///< of a depth; a minus only if other files have none
    bool mayBeWavelength = false;

    /// 'T', 'C' or 'Z'; 'P' for a stage position; 'p' for what is one only beside other counters; else 0.
    char axis() const;
    bool operator<(const NameCounter& other) const {
        return value != other.value ? value < other.value : channel < other.channel;
    }
};

/// A path, taken apart into its numbers and the rest.
struct NumberedName {
    std::filesystem::path path;
    std::string pattern;  ///< the same for the files of one acquisition, which have as many counters
    std::vector<NameCounter> counters;
    std::string placeOnPlate;  ///< such as "B03 field 2", if a plate reader gave the name

    explicit NumberedName(std::filesystem::path file);

    /// A counter as it is written, with any zeros in front.
    std::string textOf(std::size_t counter) const;
    /// The path with some counters written otherwise.
    std::filesystem::path with(const std::map<std::size_t, std::string>& texts) const;
};

using NamedFiles = std::vector<NumberedName>;
/// Positions in NumberedName::counters.
using CounterList = std::vector<std::size_t>;

std::vector<NameCounter> valuesOf(const NumberedName& file, const CounterList& counters);
/// How many different sets of values those counters have.
std::size_t combinations(const NamedFiles& files, const CounterList& counters);

}  // namespace voxkiln
