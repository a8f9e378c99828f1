#pragma once

#include <QObject>

#include "core/session/preferences.h"

namespace voxkiln {

/// The preferences in force, and the file that keeps them.
class SavedPreferences : public QObject {
    Q_OBJECT

public:
    explicit SavedPreferences(std::filesystem::path file);

    const Preferences& get() const { return preferences_; }
    /// Takes effect at once, even if it then throws FileError because it cannot be saved.
    void set(const Preferences& preferences);
    const std::filesystem::path& file() const { return file_; }
    /// Why the file could not be read, so that the defaults are in force; else empty.
    const std::string& problem() const { return problem_; }

signals:
    void changed();

private:
    std::filesystem::path file_;
    Preferences preferences_;
    std::string problem_;
};

}  // namespace voxkiln
