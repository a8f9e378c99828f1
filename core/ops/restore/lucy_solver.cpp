#include "core/ops/restore/lucy_solver.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/ops/arithmetic/convert.h"
#include "core/ops/engine/gaps.h"
#include "core/ops/engine/reduce.h"
#include "core/ops/filter/gaussian.h"
#include "core/ops/restore/deconvolver.h"

namespace voxkiln {
namespace {

/// Each step multiplies the estimate u by 1 + At(y / Au - 1) / At(1). That is the usual At(y / Au) / At(1),
/// in a form that keeps its digits where At(1) is small, and in which a missing voxel is simply left out.
class LucySolver {
public:
    LucySolver(const Deconvolver& engine, const OverlappingBlocks& blocks, const Psf& psf,
               const RichardsonLucy& settings)
        : engine_(engine),
          settings_(settings),
          floor_(std::min(settings.pace.floor, settings.background)),
          pedestal_(static_cast<float>(settings.background - floor_)),
          observed_(engine.newField()),
          estimate_(engine.newField()) {
        if (!blocks.isCirculant()) {
            seen_ = engine.newField();
            engine.loadOnes(seen_);
            engine.blurAdjoint(seen_);
        }
        if (settings.tvWeight > 0) {
            divisors_ = engine.newField();
        }
        if (settings.acceleration == RichardsonLucy::Acceleration::WienerButterworth) {
            backProjector_ = {settings.wienerWeight, true,
                              [widths = psf.widths()](Axis axis, double frequency) {
                                  return std::pow(frequency * widths[axis], 2);
                              }};
        }
    }

    /// `read` is the box of the stack that the window reads.
    DeviceArray solve(const Patch& input, const Box3& window, const Box3& read) {
        // They make room for the start.
        work_ = earlier_ = changes_[0] = changes_[1] = {};
        engine_.load(input, window, {std::nanf(""), static_cast<float>(floor_), 0}, observed_);
        const auto [sum, count] = engine_.sums(observed_);
        if (!(sum / count > kFaintest)) {
            return observed_;
        }
        mean_ = std::max(static_cast<float>(sum / count - pedestal_), kLeastOfPedestal * pedestal_);
        if (settings_.pace.startSigma) {
            startFromStack(input, window, read, *settings_.pace.startSigma);
        } else {
            work_ = engine_.newField();
        }
        if (settings_.acceleration == RichardsonLucy::Acceleration::BiggsAndrews) {
            changes_ = {engine_.newField(), engine_.newField()};
        }
        if (changes_[0].buffer || settings_.pace.momentum > 0) {
            earlier_ = engine_.newField();
        }
        // Sharp steps add light, which a plain one takes back.
        const int steps = settings_.iterations + (isSharp(settings_.iterations - 1) ? 1 : 0);
        for (int iteration = 0; iteration < steps; ++iteration) {
            improve(iteration, iteration + 1 == steps);
            if (earlier_.buffer && iteration + 1 < steps) {
                extrapolate(iteration);
            }
        }
        return work_;
    }

private:
    /// Below this mean, the limits that follow from it would not be normal floats.
    static constexpr float kFaintest = 1e-30F;
    /// Shares of the mean: the least divisor, and the slope below which total variation lets go.
    static constexpr float kLeastBlurred = 1e-6F;
    static constexpr float kGentleSlope = 1e-2F;
    /// The back projector rings at the stack's edge unless plain steps have first filled in what lies beyond.
    static constexpr int kPlainSteps = 2;
    /// Its negative lobes would also set voxels to 0, from where no step brings them back.
    static constexpr float kLeastSharpFactor = 0.1F;

    /// No step brings a voxel back from 0.
    static constexpr float kLeastStart = 0.02F;
    static constexpr float kLeastOfPedestal = 1e-4F;

    bool isSharp(int iteration) const {
        return backProjector_.term && iteration >= kPlainSteps && iteration < settings_.iterations;
    }

    void startFromStack(const Patch& input, const Box3& window, const Box3& read, const Vector3& sigma) {
        Context& context = engine_.context();
        // From the window's own voxels alone, so that no tile's size matters.
        DeviceArray start = convert(context, input.array, {read.relativeTo(input.box), DType::Float32});
        if (!isInteger(input.array.dtype) && !isAllFinite(context, start)) {
            start = withGapsFilled(context, {start, read}, read, {{}, {}}).array;
        }
        start = gaussian(context, start, sigma, 3);
        work_ = engine_.newField();
        for (const DeviceArray& field : {estimate_, work_}) {
            engine_.load({start, read}, window,
                         {0, static_cast<float>(settings_.background), kLeastStart * mean_, true}, field);
        }
    }

    void improve(int iteration, bool isLast) {
        // Blurring leaves the flat start as it is.
        const float start = iteration == 0 && !settings_.pace.startSigma ? mean_ : 0;
        if (start == 0) {
            engine_.blur(work_);
        }
        engine_.run("compare", {work_, observed_, start, pedestal_, kLeastBlurred * mean_, engine_.size(),
                                engine_.width()});
        if (isSharp(iteration)) {
            engine_.unblur(work_, backProjector_);
        } else {
            engine_.blurAdjoint(work_);
        }
        const bool regularises = divisors_.buffer && iteration > 0;
        if (regularises) {
            findDivisors();
        }
        std::swap(changes_[0], changes_[1]);
        engine_.run(
            "correct",
            {work_, estimate_, isSharp(iteration) ? nullptr : seen_.buffer,
             regularises ? divisors_.buffer : nullptr, changes_[0], start,
             static_cast<float>(settings_.pace.stride),
             isLast && settings_.pace.keepsBackground ? static_cast<float>(settings_.background) : 0.0F,
             isSharp(iteration) ? kLeastSharpFactor : 0.0F, 1 / mean_, engine_.size(), engine_.width()});
    }

    void findDivisors() const {
        const auto along = [&](Axis axis) {
            return static_cast<float>(std::ranges::min(settings_.spacing) / settings_.spacing[axis]);
        };
        engine_.run("variation_divisors",
                    {estimate_, divisors_, static_cast<float>(settings_.tvWeight), 1 / (kGentleSlope * mean_),
                     along(kZ), along(kY), along(kX), engine_.step(), engine_.size(), engine_.width()},
                    200);
    }

    void extrapolate(int iteration) const {
        // Nesterov's limit costs no speed, and keeps neighbouring blocks in step, which halves the seams.
        const double most = iteration / (iteration + 3.0);
        double share = std::min(most, settings_.pace.momentum);
        if (iteration > 0 && changes_[0].buffer) {
            const auto [overlap, norm] = engine_.sums(observed_, changes_[0], changes_[1]);
            share = norm > 0 ? std::clamp(overlap / norm, 0.0, most) : 0;
        }
        engine_.run("extrapolate",
                    {work_, estimate_, earlier_, static_cast<float>(share), engine_.size(), engine_.width()});
    }

    const Deconvolver& engine_;
    const RichardsonLucy& settings_;
    double floor_;
    float pedestal_;  ///< what is left of the background above the floor
    DeviceArray observed_;
    DeviceArray estimate_;
    DeviceArray work_;
    DeviceArray seen_;  ///< the share of each voxel's light that falls into the window
    DeviceArray divisors_;
    DeviceArray earlier_;                 ///< the estimate of the step before
    std::array<DeviceArray, 2> changes_;  ///< what the last two steps did, the latest first
    Deconvolver::Inverse backProjector_;
    float mean_ = 0;
};

}  // namespace

OverlappingBlocks lucyBlocks(const Index3& size, const Index3& psfSize, const RichardsonLucy& settings) {
    return {size,
            psfSize,
            {settings.periodic ? std::optional(BorderMode::Wrap) : std::nullopt, true},
            settings.blocks};
}

int lucyFields(const OverlappingBlocks& blocks, const RichardsonLucy& settings) {
    return 3 + (blocks.isCirculant() ? 0 : 1) + (settings.tvWeight > 0 ? 1 : 0) +
           (settings.acceleration == RichardsonLucy::Acceleration::BiggsAndrews ? 3 : 0) +
           (settings.acceleration == RichardsonLucy::Acceleration::Paced ? 1 : 0);
}

DeviceArray lucyInBlocks(Context& context, const Patch& input, const OverlappingBlocks& blocks,
                         const Psf& psf, const RichardsonLucy& settings, const Output& output,
                         const Region& region) {
    const Deconvolver engine(context, blocks, psf,
                             settings.acceleration != RichardsonLucy::Acceleration::WienerButterworth);
    LucySolver solver(engine, blocks, psf, settings);
    return engine.eachBlock(output, [&](const Box3& window) {
        const Box3 read = blocks.boxReadFor(window);
        return solver.solve(region.holds(read) ? input : withGapsAsNan(context, input, read, region), window,
                            read);
    });
}

DeviceArray richardsonLucy(Context& context, const DeviceArray& input, const Psf& psf,
                           const RichardsonLucy& settings, const Output& output) {
    if (settings.iterations < 1) {
        throw UsageError("Richardson-Lucy needs at least one iteration");
    }
    return lucyInBlocks(context, {input, input.box()}, lucyBlocks(input.size, psf.weights.size, settings),
                        psf, settings, output);
}

}  // namespace voxkiln
