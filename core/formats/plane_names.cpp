#include "core/formats/plane_names.h"

#include <algorithm>

#include "core/base/text.h"

namespace voxkiln {
namespace {

/// The axes that number a stack's planes, and so can trade names.
constexpr std::string_view kPlaneAxes = "TCZ";

std::int64_t lengthOfAxes(Shape shape, std::string_view letters) {
    std::int64_t planes = 1;
    for (const char letter : letters) {
        planes *= axisLength(shape, letter);
    }
    return planes;
}

bool hasAxis(std::string_view axes, char letter) {
    return axes.find(letter) != std::string_view::npos;
}

std::string withoutAxes(std::string axes, std::string_view unwanted) {
    std::erase_if(axes, [&](char letter) { return hasAxis(unwanted, letter); });
    return axes;
}

std::string checkedAxes(std::string_view typed) {
    std::string axes;
    for (const char letter : lowercase(trim(typed))) {
        const std::size_t known = std::string_view("tczyx").find(letter);
        if (known == std::string_view::npos || hasAxis(axes, "TCZYX"[known])) {
            throw UsageError("the axes " + quote(typed) + " may use each of T, C, Z, Y and X only once");
        }
        axes += "TCZYX"[known];
    }
    return axes;
}

struct PageCounts {
    std::string letters;
    Shape counts;
    char open = 0;  ///< the axis whose count is "?"
};

PageCounts parsePageCounts(std::string_view typed) {
    PageCounts pages;
    double planes = 1;
    for (const std::string& part : split(typed, ',')) {
        const std::vector<std::string> sides = split(lowercase(part), '=');
        const std::size_t known =
            sides[0].size() == 1 ? std::string_view("tcz").find(sides[0]) : kPlaneAxes.size();
        const bool isOpen = sides.back() == "?" && pages.open == 0;
        const std::int64_t count = isOpen ? 1 : parseInteger(sides.back()).value_or(0);
        planes *= static_cast<double>(count);
        if (sides.size() != 2 || known >= kPlaneAxes.size() || hasAxis(pages.letters, kPlaneAxes[known]) ||
            count < 1 || planes > static_cast<double>(kMostVoxels)) {
            throw UsageError("the pages " + quote(typed) +
                             " must count each of T, C and Z at most once, slowest first, such as Z=5,C=2; "
                             "one count may be ?");
        }
        pages.letters += kPlaneAxes[known];
        axisLength(pages.counts, kPlaneAxes[known]) = count;
        pages.open = isOpen ? kPlaneAxes[known] : pages.open;
    }
    return pages;
}

}  // namespace

PlaneNames::PlaneNames(const FileContents& file)
    : own_(file.shape), shape_(file.shape), storedAxes_(file.storedAxes) {}

PlaneNames PlaneNames::ofAxes(const FileContents& file, std::string_view axes) {
    const std::string wanted = checkedAxes(axes);
    PlaneNames names(file);
    std::string stored;
    std::vector<std::string> lengths;
    for (const char letter : file.storedAxes) {
        if (wanted.size() == 5 || letter == 'Y' || letter == 'X' || axisLength(names.own_, letter) > 1) {
            stored += letter;
            lengths.push_back(std::to_string(axisLength(names.own_, letter)));
        }
    }
    if (wanted.size() != stored.size() ||
        !(wanted.ends_with("YX") || wanted.find("YX") == stored.find("YX"))) {
        throw UsageError("the axes " + quote(axes) + " do not fit the file, whose axes are " + stored + " (" +
                         join(lengths, " x ") + "); give one letter for each, and keep Y and X");
    }
    names.from_ = withoutAxes(stored, "YX");
    names.to_ = withoutAxes(wanted, "YX");
    // What is left has length 1, so any pairing will do.
    names.from_ += withoutAxes(std::string(kPlaneAxes), names.from_);
    names.to_ += withoutAxes(std::string(kPlaneAxes), names.to_);
    for (std::size_t i = 0; i < kPlaneAxes.size(); ++i) {
        axisLength(names.shape_, names.to_[i]) = axisLength(names.own_, names.from_[i]);
        names.storedAxes_[file.storedAxes.find(names.from_[i])] = names.to_[i];
    }
    return names;
}

PlaneNames PlaneNames::ofPages(const FileContents& file, std::string_view pages) {
    PageCounts typed = parsePageCounts(pages);
    const std::int64_t counted = lengthOfAxes(typed.counts, typed.letters);
    // Unnamed pages were taken as Z. Other axes stay as they are, if the counts allow; colours always do.
    const std::string all = withoutAxes(file.storedAxes, "YX");
    const std::string unnamed = withoutAxes("TC", typed.letters);
    const bool hasColours = file.storedAxes.find('C') > file.storedAxes.find('Y') && hasAxis(unnamed, 'C');
    const std::string paged = withoutAxes(all, hasColours ? "C" : "");
    for (const std::string& from : {withoutAxes(all, unnamed), paged}) {
        const std::int64_t planes = lengthOfAxes(file.shape, from);
        if (typed.open == 0 ? planes != counted : planes % counted != 0 || (planes == 1 && from != paged)) {
            continue;
        }
        if (typed.open != 0) {
            axisLength(typed.counts, typed.open) = planes / counted;
        }
        PlaneNames names(file);
        names.from_ = from;
        names.to_ = withoutAxes(from, typed.letters) + typed.letters;
        for (const char letter : from) {
            axisLength(names.shape_, letter) = axisLength(typed.counts, letter);
        }
        names.storedAxes_ = withoutAxes(file.storedAxes, from);
        names.storedAxes_.insert(names.storedAxes_.find('Y'), names.to_);
        return names;
    }
    const std::int64_t planes = lengthOfAxes(file.shape, paged);
    throw UsageError("the pages " + quote(pages) + " do not fit the file, which has " +
                     std::to_string(planes) + (typed.open == 0 ? " and not " : ", not a multiple of ") +
                     std::to_string(counted));
}

bool PlaneNames::keeps(char letter) const {
    const auto stride = [&](const Shape& shape, const std::string& axes) {
        return lengthOfAxes(shape, axes.substr(axes.find(letter) + 1));
    };
    const std::int64_t length = lengthOfAxes(own_, {&letter, 1});
    return !hasAxis(from_, letter) || (length == lengthOfAxes(shape_, {&letter, 1}) &&
                                       (length == 1 || stride(own_, from_) == stride(shape_, to_)));
}

Index3 PlaneNames::stored(const Index3& plane) const {
    std::int64_t number = 0;
    for (const char letter : to_) {
        number = number * lengthOfAxes(shape_, {&letter, 1}) + plane.at(kPlaneAxes.find(letter));
    }
    Index3 own = plane;
    for (const char letter : std::string(from_.rbegin(), from_.rend())) {
        const std::int64_t length = lengthOfAxes(own_, {&letter, 1});
        own.at(kPlaneAxes.find(letter)) = number % length;
        number /= length;
    }
    return own;
}

std::string PlaneNames::key() const {
    return join({from_, to_, std::to_string(shape_.t), std::to_string(shape_.c)}, ",");
}

}  // namespace voxkiln
