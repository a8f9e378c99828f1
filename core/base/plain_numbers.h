#pragma once

#include <clocale>
#include <string>

namespace voxkiln {

/// Gives this thread the C locale. ITK and VkFFT use printf and scanf, and Qt sets the user's locale.
class PlainNumbers {
public:
    PlainNumbers(const PlainNumbers&) = delete;
    PlainNumbers& operator=(const PlainNumbers&) = delete;
#ifdef _WIN32
    PlainNumbers() {
        std::setlocale(LC_NUMERIC, "C");
    }
    ~PlainNumbers() {
        std::setlocale(LC_NUMERIC, earlier_.c_str());
        _configthreadlocale(mode_);
    }

private:
    int mode_ = _configthreadlocale(_ENABLE_PER_THREAD_LOCALE);
    std::string earlier_ = std::setlocale(LC_NUMERIC, nullptr);
#else
    PlainNumbers() = default;
    ~PlainNumbers() {
        uselocale(earlier_);
        freelocale(plain_);
    }

private:
    locale_t plain_ = newlocale(LC_ALL_MASK, "C", nullptr);
    locale_t earlier_ = uselocale(plain_);
#endif
};

}  // namespace voxkiln
