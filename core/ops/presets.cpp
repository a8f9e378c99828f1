#include "core/ops/presets.h"

namespace voxkiln {

std::span<const Preset> presets() {
    static const std::vector<Preset> kPresets{
        {"smooth",
         "Smooth away speckle",
         "A median against hot pixels, then a light blur. A quick first look at a noisy stack.",
         {"median size=3", "gaussian sigma=1"}},
        {"denoise",
         "Denoise, keeping detail",
         "Non-local means for photon noise, at a strength that is measured from the stack.",
         {"nlm"}},
        {"background",
         "Remove uneven background",
         "Keeps structures up to about 25 pixels wide, and removes the haze under them.",
         {"remove_background"}},
        {"sharpen",
         "Sharpen",
         "Removes speckle, and then strengthens edges with an unsharp mask.",
         {"median size=3", "unsharp sigma=2 amount=1"}},
        {"spots",
         "Enhance spots",
         "Keeps bright spots a few pixels wide, such as vesicles or FISH signals, on a background of 0.",
         {"dog sigma=1 wide_sigma=3", "expression formula=max(a,0)"}},
        {"mask",
         "Mask of bright objects",
         "Smooths, thresholds by Otsu's method and removes specks, as for stained nuclei.",
         {"median size=3", "gaussian sigma=2 missing=skip", "threshold method=otsu", "opening size=3"}},
        {"figure",
         "Projection for a figure",
         "A maximum projection without hot pixels, stretched to 8 bits alike for all time points.",
         {"median size=3", "project method=max", "normalize low=0.1 high=99.9 clip=true scope=channel",
          "expression formula=a*255 dtype=uint8"}},
        {"deskew-deconvolve",
         "Deskew and deconvolve",
         "For a stage-scanned light-sheet stack. It starts with the angle and optics of a lattice "
         "microscope.",
         {"deskew angle=31.8",
          "richardson_lucy model=light_sheet na=1.1 immersion_index=1.33 wavelength=0.52 sheet_width=1.2"}},
        {"light-sheet",
         "Light sheet through tissue",
         "Takes bright structures for a refractive index up to 0.03 above water's, and sends a sheet along "
         "z.",
         {"gaussian sigma=1", "normalize low=0 high=99.9 clip=true",
          "beam_propagation beam=sheet na=0.1 medium_index=1.33 index_scale=0.03"}},
        {"count-nuclei",
         "Count nuclei",
         "Finds nuclei of any size, dim and touching ones too, and measures each.",
         {"nuclei", "measure intensity=source"}},
        {"count-spots",
         "Count spots",
         "Counts the spots of each channel that are about 4 pixels wide and stand out of the noise around "
         "them.",
         {"spots table=counts"}},
        {"spots-in-nuclei",
         "Count spots in each nucleus",
         "Finds the spots of channel 1 and the nuclei of channel 0, and measures each nucleus with its "
         "spots.",
         {"spots channels=1 id=spots", "select_channels keep=0", "nuclei",
          "measure intensity=source points=spots"}},
        {"steady",
         "Steady a time-lapse",
         "Removes the drift, and makes up for bleaching.",
         {"drift", "bleach_correction"}},
    };
    return kPresets;
}

}  // namespace voxkiln
