#pragma once

#include <limits>

#include "core/ops/engine/rows.h"
#include "core/ops/restore/overlapping_blocks.h"
#include "core/ops/restore/psf_choice.h"

namespace voxkiln {

/// What Richardson-Lucy and Wiener share: a transfer function, and fields, which are arrays in the layout
/// that the blocks' transform works on in place. It is the host's side of kernels/restore/deconvolution.cl.
class Deconvolver {
public:
    /// What a field gets from a window.
    struct Loading {
        float outside = 0;  ///< where the window has no voxel
        float background = 0;
        float lowest = -std::numeric_limits<float>::infinity();
        bool extends = false;  ///< the window's faces go on into the room around it
    };

    /// A weight, and for each axis a term of the regulariser as a function of the cycles per voxel.
    struct Inverse {
        double weight = 0;
        bool isButterworth = false;
        std::function<double(Axis, double frequency)> term;
        // The regulariser is `weight * pow(terms, exponent) - relief + floor * (1 - |H|^2)`.
        double exponent = 2;
        double relief = 0;
        double floor = 0;
    };

    /// If it `onlyBlurs`, a small PSF that is a product of lines is applied as such, with no transform.
    Deconvolver(Context& context, const OverlappingBlocks& blocks, const Psf& psf, bool onlyBlurs = false);

    /// With the transfer function's, and what a transform needs.
    static Scratch scratch(const OverlappingBlocks& blocks, const Index3& psfSize, int fields);

    DeviceArray newField() const;
    /// What is not finite becomes NaN.
    void load(const Patch& input, const Box3& window, const Loading& loading, const DeviceArray& field) const;
    /// 1 in the window, and 0 around it.
    void loadOnes(const DeviceArray& field) const;

    void blur(DeviceArray& field) const { multiply(field, 1); }
    void blurAdjoint(DeviceArray& field) const { multiply(field, -1); }
    void unblur(const DeviceArray& field, const Inverse& inverse) const;

    /// Where `observed` is not NaN: the sums of a * b and of b * b, or else its own sum and their count.
    std::array<double, 2> sums(const DeviceArray& observed, const DeviceArray& a = {},
                               const DeviceArray& b = {}) const;
    /// Runs a kernel over the floats of fields. Its last two arguments are size() and width().
    void run(const std::string& kernel, std::initializer_list<KernelArgument> arguments,
             double cost = 20) const;
    Context& context() const { return context_; }
    const Index3& size() const { return size_; }
    std::int32_t width() const { return KernelArgument::toInt(forward_.size[kX] * step()); }
    /// The floats from one voxel to the next.
    std::int32_t step() const { return forward_.real || lines_ ? 1 : 2; }

    /// Calls `solve` with the window of each block in the output's region, and puts their fields together.
    /// The region is in the stack's indices.
    DeviceArray eachBlock(const Output& output,
                          const std::function<DeviceArray(const Box3& window)>& solve) const;

private:
    using Tables = std::array<std::vector<std::int32_t>, 3>;

    void gather(const DeviceArray& from, Tables tables, const Loading& loading,
                const DeviceArray& field) const;
    void loadPsf(const Psf& psf) const;
    void multiply(DeviceArray& field, float sign) const;
    void transform(const DeviceArray& field, bool inverse) const;

    Context& context_;
    const OverlappingBlocks& blocks_;
    Transform forward_;
    std::optional<std::array<std::vector<float>, 3>> lines_;  ///< in place of `transfer_`
    DeviceArray transfer_;
    Index3 size_;
};

/// block=, margin= and library=, after `own`.
std::vector<Parameter> withBlocks(std::vector<Parameter> own);
BlockWishes blockWishesOf(const Arguments& arguments);
/// How many fields a solver holds.
using FieldCount = std::function<int(const OverlappingBlocks&)>;
/// All but `run`.
TiledTask deconvolutionTask(const Arguments& arguments, const OverlappingBlocks& blocks, const PsfChoice& psf,
                            const FieldCount& fields);

}  // namespace voxkiln
