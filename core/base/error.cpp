#include "core/base/error.h"

namespace voxkiln {
namespace {

std::string_view plainWordsFor(Remedy remedy) {
    switch (remedy) {
        case Remedy::None: break;
        case Remedy::SetVoxelSize: return "set the voxel size";
        case Remedy::SetOptics: return "set the stack's optics";
        case Remedy::NameAxes: return "name the axes";
        case Remedy::ChooseSeries: return "choose a series";
        case Remedy::AllowOutsideFiles: return "allow outside files if you trust it";
        case Remedy::AllowGaps: return "allow gaps";
        case Remedy::Overwrite: return "allow it to be overwritten";
        case Remedy::RaiseMemory: return "raise the memory limit";
        case Remedy::ChooseDevice: return "choose another device";
        case Remedy::ResolveMeasurements: return "resolve the pipeline, which fixes the measured values";
    }
    return {};
}

}  // namespace

Problem Problem::of(const std::exception& error) {
    const auto* own = dynamic_cast<const Error*>(&error);
    return own != nullptr ? own->problem() : Problem{error.what()};
}

std::string Problem::worded(std::string_view remedyWords) const {
    std::string line = cause;
    if (!remedyWords.empty()) {
        line.append("; ").append(remedyWords);
    }
    if (!alternative.empty()) {
        line.append(remedyWords.empty() ? "; " : ", or ").append(alternative);
    }
    return line;
}

std::string Problem::text() const {
    return worded(plainWordsFor(remedy));
}

}  // namespace voxkiln
