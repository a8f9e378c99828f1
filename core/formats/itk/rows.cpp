#include "core/formats/formats.h"
#include "core/formats/itk/itk.h"

namespace voxkiln {

std::vector<Format> itkFormats() {
    return {
        {"NRRD", {".nrrd"}, {".nhdr"}, openNrrd, createNrrd, requireFitsArray},
        {"MetaImage", {".mha"}, {".mhd"}, openMetaImage, createMetaImage, requireFitsMetaImage},
        {"NIfTI", {".nii"}, {".nii.gz"}, openNifti, createNifti, requireFitsNifti},
        {"MRC", {".mrc"}, {".map", ".rec"}, openMrc, createMrc, requireFitsMrc},
    };
}

}  // namespace voxkiln
