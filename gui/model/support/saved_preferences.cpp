#include "gui/model/support/saved_preferences.h"

#include "core/base/error.h"
#include "gui/model/support/app_terms.h"

namespace voxkiln {

SavedPreferences::SavedPreferences(std::filesystem::path file) : file_(std::move(file)) {
    try {
        preferences_ = loadPreferences(file_);
    } catch (const FileError& error) {
        problem_ = inAppTerms(error);
    }
}

void SavedPreferences::set(const Preferences& preferences) {
    if (!problem_.empty()) {
        // A newer release may have written it, or a typing error may be all that is wrong.
        std::error_code reportedByTheSave;
        std::filesystem::copy_file(file_, std::filesystem::path(file_) += ".old",
                                   std::filesystem::copy_options::overwrite_existing, reportedByTheSave);
    }
    preferences_ = preferences;
    problem_.clear();
    emit changed();
    savePreferences(preferences_, file_);
}

}  // namespace voxkiln
