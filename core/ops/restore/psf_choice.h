#pragma once

#include "core/ops/arguments.h"
#include "core/ops/restore/microscope.h"
#include "core/ops/task.h"

// How a step is told its PSF: by a file or an earlier step, by the optics, or as a Gaussian.

namespace voxkiln {

/// model=, na= and the other settings of the optics.
std::vector<Parameter> microscopeParameters();
/// For Operation::upgrade. Version 1 took nothing from the optics of a file.
void keepEarlierOptics(std::map<std::string, std::string>& settings, int version);
Microscope microscopeOf(const Arguments& arguments);

/// psf=, the settings of the optics, `own`, and then the settings that are seldom needed.
std::vector<Parameter> withPsf(const std::vector<Parameter>& own);

/// The PSF of a step. Its size is known without reading a voxel.
struct PsfChoice {
    Index3 size{};
    Box3 imageBox;  ///< of the step's second input; empty if it has none
    std::function<Psf(Context&, const Tile&)> make;

    static PsfChoice of(const Arguments& arguments);

    /// Made once for all tiles of a frame.
    std::shared_ptr<const Psf> forTile(Context& context, const Tile& tile) const;
};

}  // namespace voxkiln
