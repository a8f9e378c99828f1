#include "app/cli/console.h"

#include <algorithm>
#include <cstdio>

#include "app/cli/interruptions.h"
#include "core/base/platform.h"

namespace voxkiln {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kBarWidth = 24;

std::string timeLeft(std::chrono::duration<double> elapsed, double fraction) {
    if (elapsed < 2s || fraction < 0.01) {
        return {};
    }
    const auto seconds = static_cast<std::int64_t>(elapsed.count() * (1 - fraction) / fraction) + 1;
    return seconds < 120 ? ", " + std::to_string(seconds) + " s left"
                         : ", " + std::to_string(seconds / 60) + " min left";
}

}  // namespace

void printResult(std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
        throw FileError("cannot write to standard output");
    }
}

void printMessage(const char* message) noexcept {
    std::fprintf(stderr, "voxkiln: %s\n", message);
}

std::string formatColumns(const std::vector<std::vector<std::string>>& rows, std::string_view indent) {
    std::vector<std::size_t> widths;
    for (const std::vector<std::string>& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t column = 0; column < row.size(); ++column) {
            widths[column] = std::max(widths[column], row[column].size());
        }
    }
    std::string text;
    for (const std::vector<std::string>& row : rows) {
        text += indent;
        for (std::size_t column = 0; column < row.size(); ++column) {
            const bool last = column + 1 == row.size();
            text.append(row[column]).append(last ? 0 : widths[column] + 2 - row[column].size(), ' ');
        }
        text += '\n';
    }
    return text;
}

ConsoleJob::ConsoleJob() : terminal_(standardErrorIsTerminal()), control_{stopOnInterruption()} {
    if (terminal_) {
        control_.onProgress = [this](const Progress& progress) { draw(progress); };
    }
}

ConsoleJob::~ConsoleJob() {
    eraseBar();
}

void ConsoleJob::tell(const std::vector<std::string>& notices) {
    waiting_.insert(waiting_.end(), notices.begin(), notices.end());
    if (terminal_) {
        finish();
    }
}

void ConsoleJob::tellNow(const std::string& message) {
    eraseBar();
    printMessage(message.c_str());
}

void ConsoleJob::finish() {
    eraseBar();
    for (const std::string& notice : waiting_) {
        if (!notice.empty()) {
            printMessage(notice.c_str());
        }
    }
    waiting_.clear();
}

void ConsoleJob::draw(const Progress& progress) {
    const auto now = std::chrono::steady_clock::now();
    if (barLength_ != 0 && now - drawn_ < 100ms) {
        return;
    }
    drawn_ = now;
    const double fraction = std::clamp(progress.fraction, 0.0, 1.0);
    const auto filled = static_cast<std::size_t>(fraction * kBarWidth);
    std::string line = "[" + std::string(filled, '#') + std::string(kBarWidth - filled, '.') + "] " +
                       std::to_string(static_cast<int>(100 * fraction)) + "% " + progress.stage +
                       timeLeft(now - started_, fraction);
    barLength_ = std::max(barLength_, line.size());
    line.resize(barLength_, ' ');
    std::fprintf(stderr, "\r%s", line.c_str());
}

void ConsoleJob::eraseBar() {
    if (barLength_ != 0) {
        std::fprintf(stderr, "\r%*s\r", static_cast<int>(barLength_), "");
        barLength_ = 0;
    }
}

}  // namespace voxkiln
