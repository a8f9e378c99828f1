#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/job_control.h"

namespace voxkiln {

/// To standard output. Throws FileError if that cannot be written.
void printResult(std::string_view text);
/// One line to standard error.
void printMessage(const char* message) noexcept;

/// Rows with their columns aligned, each line after `indent`.
std::string formatColumns(const std::vector<std::vector<std::string>>& rows, std::string_view indent = "");

/// From its start, Ctrl+C cancels the job rather than ending the program, so that nothing is left half
/// written. On a terminal it draws a progress bar.
class ConsoleJob {
public:
    ConsoleJob();
    ~ConsoleJob();
    ConsoleJob(const ConsoleJob&) = delete;
    ConsoleJob& operator=(const ConsoleJob&) = delete;

    const JobControl& control() const { return control_; }
    /// A terminal shows them at once. Elsewhere they wait for `finish`, so that a failure is one line.
    void tell(const std::vector<std::string>& notices);
    void tellNow(const std::string& message);
    void finish();

private:
    void draw(const Progress& progress);
    void eraseBar();

    bool terminal_;
    JobControl control_;
    std::vector<std::string> waiting_;
    std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
    std::chrono::steady_clock::time_point drawn_;
    std::size_t barLength_ = 0;
};

}  // namespace voxkiln
