#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace voxkiln {

/// What the user can do about an error, where the command line, the app and Python each have their own way.
enum class Remedy {
    None,
    SetVoxelSize,
    SetOptics,
    NameAxes,
    ChooseSeries,
    AllowOutsideFiles,
    AllowGaps,
    Overwrite,
    RaiseMemory,
    ChooseDevice,
    ResolveMeasurements,
};

/// What went wrong, for a front end to put into words.
struct Problem {
    std::string cause;
    Remedy remedy = Remedy::None;
    std::string alternative;  ///< another way out, whose words suit every front end

    /// That of one of our errors, or else only a cause.
    static Problem of(const std::exception& error);
    /// "cause; remedy, or alternative", with the front end's words for the remedy.
    std::string worded(std::string_view remedyWords) const;
    /// The same, in words that name no option or menu.
    std::string text() const;
    /// With `context` and a colon before the cause.
    Problem in(const std::string& context) const { return {context + ": " + cause, remedy, alternative}; }
    bool operator==(const Problem&) const = default;
};

/// Base of all our exceptions. The message is one line that names the cause and, if there is one, the remedy.
class Error : public std::runtime_error {
public:
    explicit Error(const std::string& cause, Remedy remedy = Remedy::None,
                   const std::string& alternative = {})
        : Error(Problem{cause, remedy, alternative}) {}
    explicit Error(const Problem& problem)
        : std::runtime_error(problem.text()), problem_(std::make_shared<const Problem>(problem)) {}

    const Problem& problem() const { return *problem_; }

private:
    std::shared_ptr<const Problem> problem_;  ///< shared, so that copying an exception cannot throw
};

/// A bad argument, step or parameter. The command line exits with status 2.
class UsageError : public Error {
public:
    using Error::Error;
};

/// A file cannot be read or written.
class FileError : public Error {
public:
    using Error::Error;
};

/// OpenCL is missing or has failed. A failed kernel build adds the compiler's log below the first line.
class DeviceError : public Error {
public:
    using Error::Error;
};

/// An allocation failed or would pass the budget.
class OutOfMemory : public Error {
public:
    using Error::Error;
};

class Cancelled : public Error {
public:
    Cancelled() : Error("cancelled") {}
};

}  // namespace voxkiln
