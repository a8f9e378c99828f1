#include "core/ops/restore/deconvolver.h"

#include "core/base/error.h"
#include "core/device/memory_pool.h"
#include "core/device/transfers.h"
#include "core/fft/plans.h"
#include "core/ops/declare.h"
#include "core/ops/engine/gaps.h"
#include "core/ops/engine/separable.h"
#include "core/ops/fourier/complex_part.h"
#include "core/ops/fourier/parameters.h"
#include "core/ops/fourier/real_fft.h"
#include "core/ops/fourier/spectrum_kernels.h"
#include "core/ops/restore/deconvolution_kernels.h"

namespace voxkiln {
namespace {

bool isQuickerAsLines(const Transform& transform, const Index3& psfSize) {
    constexpr std::int64_t kMostTaps = 128;
    return transform.library == FftLibrary::Auto && psfSize[kZ] + psfSize[kY] + psfSize[kX] <= kMostTaps;
}

TiledTask laidOutIn(const OverlappingBlocks& blocks, const TiledTask& bare, const Index3& psfSize,
                    const Box3& psfImage, const FieldCount& fields) {
    TiledTask task = bare;
    task.computedBox = [grid = blocks.grid()](const Box3& box) { return grid.covering(box); };
    task.inputBox = [blocks, psfImage](std::size_t input, const Box3& box) {
        return input == 0 ? blocks.inputBox(box) : psfImage;
    };
    Scratch sizes = Deconvolver::scratch(blocks, psfSize, fields(blocks));
    sizes.push_back(psfImage.voxels() * sizeof(float));
    task.scratch = [sizes, blocks, hasGaps = !bare.result.recorded.isAll()](const Box3&) {
        Scratch all = sizes;
        if (hasGaps) {
            std::ranges::copy(scratchToFillGaps(blocks.windowOf(Box3::of(blocks.grid().block)).size()),
                              std::back_inserter(all));
        }
        return all;
    };
    if (const auto smaller = blocks.smaller()) {
        task.inSmallerBlocks = [=, next = *smaller] {
            const Index3& block = next.grid().block;
            return std::pair{"block=" + std::to_string(block[kZ]) + "," + std::to_string(block[kY]) + "," +
                                 std::to_string(block[kX]),
                             laidOutIn(next, bare, psfSize, psfImage, fields)};
        };
    }
    return task;
}

}  // namespace

Deconvolver::Deconvolver(Context& context, const OverlappingBlocks& blocks, const Psf& psf, bool onlyBlurs)
    : context_(context), blocks_(blocks), forward_(blocks.transform()), size_(forward_.size) {
    lines_ = onlyBlurs && isQuickerAsLines(forward_, psf.weights.size) ? psf.factors() : std::nullopt;
    if (lines_) {
        return;
    }
    transfer_ = newField();
    size_ = floatsOf(transfer_).size;
    loadPsf(psf);
    transform(transfer_, false);
}

Scratch Deconvolver::scratch(const OverlappingBlocks& blocks, const Index3& psfSize, int fields) {
    const Transform transform = blocks.transform();
    Scratch sizes(fields + 1, transform.bytes());
    // Lines need no transfer function, but two arrays between their passes.
    const std::uint64_t forLines = fields > 1 && isQuickerAsLines(transform, psfSize) ? transform.bytes() : 0;
    sizes.insert(sizes.end(), {std::max(transform.scratchBytes(), forLines), product(psfSize) * sizeof(float),
                               transform.real ? 0 : transform.bytes() / 2});
    return sizes;
}

DeviceArray Deconvolver::newField() const {
    return lines_ ? context_.memory().allocate(DType::Float32, size_)
                  : context_.memory().allocate(DType::Complex64, forward_.storedSize());
}

/// With its centre on the first voxel. A PSF that is longer than a stack which repeats overlaps itself.
void Deconvolver::loadPsf(const Psf& psf) const {
    Index3 size{};
    Tables tables;
    for (const Axis axis : kAxes) {
        const std::int64_t length = forward_.size[axis];
        size[axis] = std::min(psf.weights.size[axis], length);
        for (std::int64_t position = 0; position < length; ++position) {
            const std::int64_t index = (position + psf.centre[axis]) % length;
            tables[axis].push_back(index < size[axis] ? static_cast<std::int32_t>(index) : kOutside);
        }
    }
    FloatStack folded = FloatStack::zeros(size);
    forEachVoxelOf(Box3::of(psf.weights.size), [&](const Index3& index) {
        folded[{index[kZ] % size[kZ], index[kY] % size[kY], index[kX] % size[kX]}] += psf.weights[index];
    });
    gather(folded.upload(context_), tables, {}, transfer_);
}

void Deconvolver::load(const Patch& input, const Box3& window, const Loading& loading,
                       const DeviceArray& field) const {
    Tables tables;
    for (const Axis axis : kAxes) {
        std::vector<std::int32_t>& table = tables[axis] = blocks_.indexTable(window, input.box, axis);
        if (loading.extends) {
            // The room after the window is also the room before it.
            const auto [first, last] = std::pair(table.front(), table.back());
            table.resize((forward_.size[axis] + table.size()) / 2, last);
            table.resize(forward_.size[axis], first);
        }
    }
    gather(input.array, tables, loading, field);
}

void Deconvolver::loadOnes(const DeviceArray& field) const {
    const Index3 window = blocks_.windowOf(Box3::of(blocks_.grid().block)).size();
    Tables tables;
    for (const Axis axis : kAxes) {
        tables[axis].assign(window[axis], 0);
    }
    gather(FloatStack{{1, 1, 1}, {1}}.upload(context_), tables, {}, field);
}

void Deconvolver::gather(const DeviceArray& from, Tables tables, const Loading& loading,
                         const DeviceArray& field) const {
    std::vector<std::int32_t> columns(size_[kX], kOutside);
    for (std::size_t x = 0; x < tables[kX].size(); ++x) {
        columns[x * step()] = tables[kX][x];
    }
    tables[kZ].resize(size_[kZ], kOutside);
    tables[kY].resize(size_[kY], kOutside);
    MemoryPool& memory = context_.memory();
    runOverRows(context_, deconvolutionKernel("load_field", from.dtype), size_,
                {from, from.size, memory.tableOf(tables[kZ]), memory.tableOf(tables[kY]),
                 memory.tableOf(columns), loading.outside, loading.background, loading.lowest, field, size_});
}

void Deconvolver::transform(const DeviceArray& field, bool inverse) const {
    Transform wanted = forward_;
    wanted.inverse = inverse;
    context_.attachment<FftPlans>().run(wanted, field, field);
}

void Deconvolver::multiply(DeviceArray& field, float sign) const {
    if (lines_) {
        std::array<std::vector<float>, 3> weights = *lines_;
        if (sign > 0) {
            std::ranges::for_each(weights, [](std::vector<float>& line) { std::ranges::reverse(line); });
        }
        // In two calls, so that the first array is free again for the second.
        const Border wrap{BorderMode::Wrap};
        if (weights[kZ].size() > 1) {
            field =
                applySeparable(context_, field, SeparableFilter::weighted({{weights[kZ], {1}, {1}}}, wrap));
        }
        field = applySeparable(context_, field,
                               SeparableFilter::weighted({{{1}, weights[kY], weights[kX]}}, wrap));
        return;
    }
    if (context_.attachment<FftPlans>().tryToFilter(forward_, field, transfer_, sign)) {
        return;
    }
    transform(field, false);
    runOverRows(context_, deconvolutionKernel("blur_spectrum"), field.size,
                {field, transfer_, sign, field.size});
    transform(field, true);
}

void Deconvolver::unblur(const DeviceArray& field, const Inverse& inverse) const {
    const auto terms = [&](Axis axis) {
        const std::int64_t length = forward_.size[axis];
        std::vector<float> table;
        for (std::int64_t index = 0; index < field.size[axis]; ++index) {
            const auto cycles = static_cast<double>(std::min(index, length - index));
            table.push_back(static_cast<float>(inverse.term(axis, cycles / static_cast<double>(length))));
        }
        return context_.memory().tableOf(table);
    };
    transform(field, false);
    runOverRows(context_, deconvolutionKernel("unblur_spectrum"), field.size,
                {field, transfer_, terms(kZ), terms(kY), terms(kX), static_cast<float>(inverse.weight),
                 static_cast<float>(inverse.exponent), static_cast<float>(inverse.relief),
                 static_cast<float>(inverse.floor), std::int32_t{inverse.isButterworth}, field.size},
                40);
    transform(field, true);
}

std::array<double, 2> Deconvolver::sums(const DeviceArray& observed, const DeviceArray& a,
                                        const DeviceArray& b) const {
    const std::int64_t count = product(size_);
    const std::int64_t reducers = std::min(divideRoundingUp(count, 256), std::int64_t{1} << 15);
    std::vector<std::array<float, 2>> parts(reducers);
    const auto bytes = std::as_writable_bytes(std::span(parts));
    const DeviceBuffer onDevice = context_.memory().allocateBytes(bytes.size());
    KernelSpec spec = deconvolutionKernel("sum_observed");
    spec.group = {1, 1, context_.prefersVectors() ? 4 : 128};
    spec.defines["ROW_RUN"] = "1";
    context_.kernels().run(spec,
                           {{1, 1, reducers}, 20 * static_cast<double>(divideRoundingUp(count, reducers))},
                           {observed, a, b, count, KernelArgument::toInt(reducers), onDevice});
    context_.transfers().read(onDevice, bytes);
    std::array<double, 2> totals{};
    for (const auto& [first, second] : parts) {
        totals = {totals[0] + first, totals[1] + second};
    }
    return totals;
}

void Deconvolver::run(const std::string& kernel, std::initializer_list<KernelArgument> arguments,
                      double cost) const {
    runOverRows(context_, deconvolutionKernel(kernel), {size_[kZ], size_[kY], width()}, arguments, cost);
}

DeviceArray Deconvolver::eachBlock(const Output& output,
                                   const std::function<DeviceArray(const Box3& window)>& solve) const {
    const BlockGrid& grid = blocks_.grid();
    const Box3 region = output.region.value_or(Box3::of(grid.size));
    if (!Box3::of(grid.size).contains(region)) {
        throw UsageError("the box " + formatBox(region) + " passes the edge of the stack");
    }
    DeviceArray result = context_.memory().allocate(output.dtype.value_or(DType::Float32), region.size());
    for (const Box3& block : grid.blocksOf(grid.covering(region))) {
        const Box3 window = blocks_.windowOf(block);
        const DeviceArray field = solve(window);
        const DeviceArray voxels = lines_          ? field
                                   : forward_.real ? floatsOf(field)
                                                   : complexPart(context_, field, ComplexPart::Real);
        const Box3 kept = intersection(block, region);
        runOverRows(context_, storeBlockKernel(result.dtype), kept.size(),
                    {voxels, voxels.size, kept.relativeTo(window).begin(), result, result.size,
                     kept.relativeTo(region).begin(), kept.size(), output.clipFlag});
    }
    return result;
}

std::vector<Parameter> withBlocks(std::vector<Parameter> own) {
    own.push_back({.name = "block",
                   .label = "Block",
                   .help =
                       "The most voxels of the result that are made at once; chosen from the PSF's size if "
                       "not given. Larger is quicker, and smaller needs less memory.",
                   .kind = ParameterKind::Sizes,
                   .limits = {1, 65535},
                   .slider = {32, 1024},
                   .advanced = true,
                   .isCentred = false});
    own.push_back({.name = "margin",
                   .label = "Margin",
                   .help =
                       "How much around a block is deconvolved with it, so that no seam shows; chosen from "
                       "the PSF's size if not given.",
                   .kind = ParameterKind::Lengths,
                   .limits = {0, 65535},
                   .slider = {0, 128},
                   .advanced = true});
    own.push_back(fftLibraryParameter());
    return own;
}

BlockWishes blockWishesOf(const Arguments& arguments) {
    return {arguments.has("block") ? std::optional(arguments.sizes("block")) : std::nullopt,
            arguments.has("margin") ? std::optional(arguments.radii("margin")) : std::nullopt,
            arguments.choice<FftLibrary>("library")};
}

TiledTask deconvolutionTask(const Arguments& arguments, const OverlappingBlocks& blocks, const PsfChoice& psf,
                            const FieldCount& fields) {
    TiledTask task = taskOnSameGrid(arguments, DType::Float32);
    task.computesIntensities();
    return laidOutIn(blocks, task, psf.size, psf.imageBox, fields);
}

}  // namespace voxkiln
