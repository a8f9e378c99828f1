#include "app/cli/remedies.h"

namespace voxkiln {
namespace {

std::string_view commandLineWordsFor(Remedy remedy) {
    switch (remedy) {
        case Remedy::None: break;
        case Remedy::SetVoxelSize: return "set the voxel size (--spacing z,y,x)";
        case Remedy::SetOptics: return "set the stack's optics (such as --set na=1.4 --set emission=520nm)";
        case Remedy::NameAxes: return "name the axes (--axes) or count the pages (--pages)";
        case Remedy::ChooseSeries: return "choose a series (--series N)";
        case Remedy::AllowOutsideFiles: return "allow that if you trust it (--allow-outside-files)";
        case Remedy::AllowGaps: return "allow gaps (--allow-gaps)";
        case Remedy::Overwrite: return "use --overwrite";
        case Remedy::RaiseMemory: return "raise the memory limit (--memory)";
        case Remedy::ChooseDevice:
            return "choose another device (--device) of those that `voxkiln devices` lists";
        case Remedy::ResolveMeasurements: return "give it fixed values, which `voxkiln resolve` finds";
    }
    return {};
}

}  // namespace

std::string inCommandLineWords(const Problem& problem) {
    return problem.worded(commandLineWordsFor(problem.remedy));
}

std::vector<std::string> noticesOf(const Source& source, std::vector<std::string> notices) {
    if (const Remedy remedy = source.origin().ifGuessedWrong;
        remedy != Remedy::None && !notices.empty() && notices.back() == source.notices().back()) {
        notices.back().append(" If that is wrong, ").append(commandLineWordsFor(remedy)).append(".");
    }
    return notices;
}

}  // namespace voxkiln
