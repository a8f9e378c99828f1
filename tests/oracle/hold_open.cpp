#include <iostream>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/open.h"

// Keeps stacks open, as the app does, while a test changes their files. It answers each line with one line:
//   open PATH, or trust PATH for Reach::Anywhere    the stack's number
//   read NUMBER PLANES                              the first planes of its first frame, as bytes in decimal

namespace voxkiln {
namespace {

std::string answerTo(const std::string& line, std::vector<std::shared_ptr<const Source>>& sources) {
    const std::vector<std::string> words = split(line, ' ');
    if (words.at(0) != "read") {
        const Reach reach = words[0] == "trust" ? Reach::Anywhere : Reach::OwnFolder;
        sources.push_back(openSource(pathFromUtf8(words.at(1)), {.reach = reach}));
        return std::to_string(sources.size() - 1);
    }
    const Source& source = *sources.at(std::stoul(words.at(1)));
    Box3 box = Box3::of(source.info().shape.space);
    box[kZ].end = std::stol(words.at(2));
    const Volume volume = source.read(Box::in({}, box));
    std::string numbers;
    for (const std::byte byte : volume.bytes()) {
        numbers += std::to_string(std::to_integer<int>(byte)) + " ";
    }
    return numbers;
}

}  // namespace
}  // namespace voxkiln

int main() {
    std::vector<std::shared_ptr<const voxkiln::Source>> sources;
    for (std::string line; std::getline(std::cin, line);) {
        try {
            std::cout << voxkiln::answerTo(line, sources) << std::endl;
        } catch (const std::exception& error) {
            std::cout << "error: " << error.what() << std::endl;
        }
    }
}
