#include "core/fft/two_factors.h"

#include <algorithm>
#include <bit>

#include "core/device/memory_pool.h"
#include "core/fft/known_spectrum.h"
#include "core/fft/roots.h"

namespace voxkiln {
namespace {

/// A work-item holds all frequencies of such a factor in its registers.
constexpr std::int64_t kLargestSmallFactor = 41;
/// The cost of a voxel grows with the prime, and that of VkFFT's padding does not.
constexpr std::int64_t kLargestPrimeFactor = 157;
/// Of a large prime: the most pairs of frequencies for a work-item, and the terms that it takes at once.
constexpr std::int64_t kMostPairs = 16;
constexpr std::int64_t kTermBatch = 8;
/// Lines along z or y must lie side by side, to fill a memory sector.
constexpr std::int64_t kLeastColumns = 4;
constexpr std::int64_t kLargestGroup = 256;

/// The powers of a primitive root, which visit every number from 1 to prime - 1.
std::vector<std::int64_t> primitivePowers(std::int64_t prime) {
    std::vector<std::int64_t> powers;
    for (std::int64_t root = 2; std::ssize(powers) < prime - 1; ++root) {
        powers = {1};
        for (std::int64_t power = root; power != 1; power = power * root % prime) {
            powers.push_back(power);
        }
    }
    return powers;
}

std::string rootsAsCode(const std::string& name, const std::vector<std::complex<float>>& roots) {
    // Whole numbers read the same in every locale, and at this scale keep all bits of a root.
    const auto literal = [](float part) {
        return std::to_string(std::llrint(part * 0x1p40)) + ".0f * 0x1p-40f";
    };
    std::string code = "__constant float2 " + name + "[] = {\n";
    for (const std::complex<float>& root : roots) {
        code += "(float2)(" + literal(root.real()) + ", " + literal(root.imag()) + "),\n";
    }
    return code + "};\n";
}

}  // namespace

/// How the lines along one axis are transformed.
struct TwoFactorPass::Factoring {
    Axis axis = kX;
    std::int64_t first = 1;
    std::int64_t second = 1;
    std::int64_t lines = 0;  ///< of a group

    std::int64_t length() const { return first * second; }
    bool hasLargePrime() const { return second > kLargestSmallFactor; }
    std::int64_t parts() const { return hasLargePrime() ? divideRoundingUp(second / 2, kMostPairs) : 1; }
    std::int64_t tasksPerLine() const { return hasLargePrime() ? parts() * first : first > 1 ? second : 1; }

    std::string tablesAsCode() const {
        std::string code = rootsAsCode("first_roots", rootsOfUnity(first, first));
        const auto roots = rootsOfUnity(second, second);
        if (!hasLargePrime()) {
            return code + rootsAsCode("second_roots", roots);
        }
        const std::vector<std::int64_t> powers = primitivePowers(second);
        std::vector<std::complex<float>> reordered;
        code += "__constant int powers[] = {";
        // The last part may read past its last pair.
        for (std::int64_t index = 0; index < second + kMostPairs; ++index) {
            code += std::to_string(powers[index % (second - 1)]) + ",";
            reordered.push_back(roots[powers[index % (second - 1)]]);
        }
        return code + "};\n" + rootsAsCode("second_roots", reordered);
    }
};

namespace {

using Factoring = TwoFactorPass::Factoring;

std::optional<Factoring> factorsOf(Axis axis, std::int64_t length) {
    std::optional<Factoring> mostEven;
    for (std::int64_t first = 1; first <= kLargestSmallFactor && first * first <= length; ++first) {
        const std::int64_t second = length / first;
        // Below 17 squared, a number that is not prime has a factor of 13 or less.
        const bool isPrime = std::ranges::none_of(std::array{2, 3, 5, 7, 11, 13},
                                                  [&](std::int64_t factor) { return second % factor == 0; });
        if (length % first == 0 && second <= (isPrime ? kLargestPrimeFactor : kLargestSmallFactor)) {
            mostEven = {axis, first, second};
        }
    }
    return mostEven;
}

std::optional<Factoring> factoringOf(const DeviceInfo& device, Axis axis, std::int64_t length,
                                     std::int64_t wantedTasks) {
    std::optional<Factoring> factoring = factorsOf(axis, length);
    if (!factoring) {
        return {};
    }
    // Drivers keep a little of the local memory for themselves.
    const auto room =
        static_cast<std::int64_t>(std::min<std::uint64_t>(device.localMemoryBytes, 48 << 10)) - 512;
    const std::int64_t lineBytes =
        (axis == kX ? factoring->first | 1 : factoring->first) * factoring->second * 8;
    const std::int64_t least = axis == kX ? 1 : kLeastColumns;
    const std::int64_t lines =
        std::min(room / lineBytes, std::max(wantedTasks / factoring->tasksPerLine(), least));
    if (lines < least) {
        return {};
    }
    factoring->lines = axis == kX ? lines : static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(lines));
    return factoring;
}

}  // namespace

std::optional<TwoFactorPass> TwoFactorPass::toTransform(Context& context, Axis axis, std::int64_t length) {
    // Awkward factors take so many registers that smaller groups fill a device better.
    const auto factoring = factoringOf(context.device(), axis, length, kLargestGroup / 2);
    if (!factoring) {
        return {};
    }
    return TwoFactorPass(context, *factoring, "transform_two_factors")
        .ifItPasses([](const TwoFactorPass& pass, Transform lines) {
            for (const bool inverse : {false, true}) {
                lines.inverse = inverse;
                tryTransform(*pass.context_, lines,
                             [&](const DeviceArray& array) { pass.transform(array, array, inverse); });
            }
        });
}

std::optional<TwoFactorPass> TwoFactorPass::toFilterAlongZ(Context& context, std::int64_t length) {
    const auto factoring = factoringOf(context.device(), kZ, length, kLargestGroup);
    if (!factoring || factoring->hasLargePrime()) {
        return {};
    }
    TwoFactorPass filtering(context, *factoring, "filter_two_factors");
    filtering.spec_.defines["FILTERS"] = "1";
    return filtering.ifItPasses([](const TwoFactorPass& pass, Transform lines) {
        // The conjugates of the roots of unity shift each line back by a voxel, which the copies undo.
        std::vector<std::complex<float>> shift;
        for (const std::complex<float>& root : rootsOfUnity(pass.length_, pass.length_)) {
            shift.insert(shift.end(), lines.size[kY] * lines.size[kX], root);
        }
        const DeviceArray spectrum{pass.context_->memory().bufferHolding(std::as_bytes(std::span(shift))),
                                   DType::Complex64, lines.size};
        lines.axes = {};
        tryTransform(*pass.context_, lines, [&](const DeviceArray& field) {
            const DeviceArray shifted = pass.context_->memory().allocate(field.dtype, field.size);
            KernelRunner& kernels = pass.context_->kernels();
            kernels.copy(field, field.box(), shifted, {});
            pass.filter(shifted, spectrum, -1);
            kernels.copy(shifted, field.box().grown({}, {-1, 0, 0}), field, {1, 0, 0});
            kernels.copy(shifted, field.box().grown({1 - pass.length_, 0, 0}, {}), field, {});
        });
    });
}

std::optional<TwoFactorPass> TwoFactorPass::ifItPasses(void (*trial)(const TwoFactorPass&, Transform)) const {
    TwoFactorPass tried = *this;
    tried.spec_.trialCase = describeLines({{length_, length_, length_}}, axis_);
    tried.spec_.trial = [pass = tried, trial](Context&, const KernelSpec&) {
        trial(pass, fewLinesOf({{pass.length_, pass.length_, pass.length_}}, pass.axis_));
    };
    return context_->kernels().accepts(tried.spec_) ? std::optional(tried) : std::nullopt;
}

TwoFactorPass::TwoFactorPass(Context& context, const Factoring& factoring, const std::string& kernel)
    : context_(&context),
      axis_(factoring.axis),
      length_(factoring.length()),
      linesOfGroup_(factoring.lines),
      operationsOfGroup_(
          static_cast<double>(linesOfGroup_ * length_ * 2 * (factoring.first + factoring.second + 20))),
      spec_{"fourier/two_factors.cl",
            kernel,
            {1, 1, std::min(roundUp(factoring.lines * factoring.tasksPerLine(), 32), kLargestGroup)},
            {{"FIRST", std::to_string(factoring.first)},
             {"SECOND", std::to_string(factoring.second)},
             {"LINES", std::to_string(factoring.lines)}}} {
    spec_.generate = [factoring] { return factoring.tablesAsCode(); };
    if (factoring.hasLargePrime()) {
        spec_.defines["SHARE"] = std::to_string(divideRoundingUp(factoring.second / 2, factoring.parts()));
        spec_.defines["BATCH"] = std::to_string(kTermBatch);
    }
    if (axis_ == kX) {
        spec_.defines["ALONG_X"] = "1";
    }
    const auto roots = rootsOfUnity(length_, length_);
    std::vector<std::complex<float>> twiddles(roots.size());
    for (std::int64_t index = 0; index < length_; ++index) {
        twiddles[index] = roots[index / factoring.second * (index % factoring.second)];
    }
    twiddles_ = context.memory().tableOf(twiddles);
}

void TwoFactorPass::transform(const DeviceArray& from, const DeviceArray& to, bool inverse) const {
    run(from, to, inverse ? 1 / static_cast<float>(length_) : 1, inverse ? -1.0F : 1.0F);
}

void TwoFactorPass::filter(const DeviceArray& field, const DeviceArray& spectrum, float sign) const {
    run(spectrum, field, 1 / static_cast<float>(length_), sign);
}

void TwoFactorPass::run(const DeviceArray& in, const DeviceArray& out, float scale, float sign) const {
    Index3 size = out.size;
    // Along z a plane counts as one row, which fills all groups, unless the work-items would outgrow an int.
    if (axis_ == kZ && size[kY] * size[kX] <= 1 << 24) {
        size = {size[kZ], 1, size[kY] * size[kX]};
    }
    const Index3 gaps{size[kY] * size[kX], size[kX], 1};
    const Axis ofSheets = axis_ == kZ ? kY : kZ;
    const std::int64_t lines = size[axis_ == kX ? kY : kX];
    const std::int64_t group = spec_.group[kX];
    context_->kernels().run(
        spec_,
        {{1, size[ofSheets], divideRoundingUp(lines, linesOfGroup_) * group},
         operationsOfGroup_ / static_cast<double>(group)},
        {in, out, KernelArgument::toInt(lines), gaps[ofSheets], gaps[axis_], twiddles_, scale, sign});
}

}  // namespace voxkiln
