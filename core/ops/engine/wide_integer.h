#pragma once

#include <array>
#include <cmath>
#include <cstdint>

namespace voxkiln {

/// A 256-bit two's-complement integer: enough for the count times the sum of squares of any stack.
class WideInteger {
public:
    WideInteger() = default;
    explicit WideInteger(std::uint64_t value) { add(value, 0); }

    /// Adds value * 2^(32 * digit).
    void add(std::uint64_t value, std::size_t digit) {
        for (; digit < kDigits && value != 0; ++digit) {
            const std::uint64_t sum = digits_[digit] + (value & kMask);
            digits_[digit] = static_cast<std::uint32_t>(sum);
            value = (value >> 32) + (sum >> 32);
        }
    }

    WideInteger operator*(const WideInteger& other) const {
        WideInteger result;
        for (std::size_t i = 0; i < kDigits; ++i) {
            for (std::size_t j = 0; i + j < kDigits && digits_[i] != 0; ++j) {
                result.add(std::uint64_t{digits_[i]} * other.digits_[j], i + j);
            }
        }
        return result;
    }

    WideInteger operator-(const WideInteger& other) const {
        WideInteger result = *this;
        result.add(1, 0);
        for (std::size_t i = 0; i < kDigits; ++i) {
            result.add(~other.digits_[i] & kMask, i);
        }
        return result;
    }

    double toDouble() const {
        if ((digits_.back() >> 31) != 0) {
            return -(WideInteger() - *this).toDouble();
        }
        double value = 0;
        double unit = 1;
        for (const std::uint32_t digit : digits_) {
            value += digit * unit;
            unit *= 0x1p32;
        }
        return value;
    }

private:
    static constexpr std::size_t kDigits = 8;
    static constexpr std::uint64_t kMask = 0xFFFFFFFF;

    std::array<std::uint32_t, kDigits> digits_{};
};

}  // namespace voxkiln
