#include "gui/model/document/stack_properties.h"

#include "core/formats/file_source.h"

namespace voxkiln {

bool leavesAChoice(const Source& source) {
    const auto* file = dynamic_cast<const FileSource*>(&source);
    return file != nullptr &&
           (file->contents().seriesNames.size() > 1 || !file->contents().assumedAxes.empty());
}

std::vector<std::pair<char, std::int64_t>> namedPlaneAxes(const Source& source) {
    Shape shape = source.info().shape;
    std::vector<std::pair<char, std::int64_t>> axes;
    for (const char letter : source.origin().axes) {
        if (letter != 'Y' && letter != 'X' && axisLength(shape, letter) > 1) {
            axes.emplace_back(letter, axisLength(shape, letter));
        }
    }
    return axes;
}

std::string renamedAxes(const Source& source, const std::map<char, char>& names) {
    std::string spare = "TCZ";
    for (const auto& [from, to] : names) {
        if (std::erase(spare, to) == 0) {
            throw UsageError("two axes cannot be the same thing; choose another for one of them");
        }
    }
    std::string axes = source.origin().axes;
    for (char& letter : axes) {
        if (names.contains(letter)) {
            letter = names.at(letter);
        } else if (letter != 'Y' && letter != 'X') {
            // It has length 1, so any name that is left will do.
            letter = spare.find(letter) != std::string::npos ? letter : spare.front();
            std::erase(spare, letter);
        }
    }
    return axes;
}

}  // namespace voxkiln
