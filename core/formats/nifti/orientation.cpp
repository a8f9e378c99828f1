#include "core/formats/nifti/orientation.h"

#include <algorithm>
#include <cmath>

#include "core/formats/units.h"

namespace voxkiln {
namespace {

constexpr std::array<std::pair<int, const char*>, 3> kNiftiLengthUnits{
    {{NIFTI_UNITS_MICRON, "um"}, {NIFTI_UNITS_MM, "mm"}, {NIFTI_UNITS_METER, "m"}}};

int niftiLengthCode(const std::string& unit) {
    for (const auto& [code, name] : kNiftiLengthUnits) {
        if (micrometresPer(name) == micrometresPer(unit)) {
            return code;
        }
    }
    return NIFTI_UNITS_UNKNOWN;
}

/// NIfTI's x and y lead right and forward, and ours the other way. The same map goes both ways.
Placement turnedAboutZ(const Placement& placement) {
    return Placement::scaling({1, -1, -1}).after(placement);
}

Placement sformOf(const nifti_1_header& header) {
    const auto row = [](const auto& stored) -> std::array<double, 4> {
        return {decimalOf(stored[2]), decimalOf(stored[1]), decimalOf(stored[0]), decimalOf(stored[3])};
    };
    return turnedAboutZ({{row(header.srow_z), row(header.srow_y), row(header.srow_x)}});
}

Vector3 niftiSteps(const nifti_1_header& header) {
    Vector3 steps{};
    for (const Axis axis : kAxes) {
        steps[axis] = std::abs(decimalOf(header.pixdim[3 - axis]));
        steps[axis] = steps[axis] > 0 ? steps[axis] : 1;
    }
    return steps;
}

Placement qformOf(const nifti_1_header& header) {
    const double b = header.quatern_b;
    const double c = header.quatern_c;
    const double d = header.quatern_d;
    // A rest within the rounding of floats is a half turn.
    const double rest = 1 - b * b - c * c - d * d;
    const double a = rest > 1e-7 ? std::sqrt(rest) : 0;
    Direction turn{{{a * a + d * d - b * b - c * c, 2 * (c * d + a * b), 2 * (b * d - a * c)},
                    {2 * (c * d - a * b), a * a + c * c - b * b - d * d, 2 * (b * c + a * d)},
                    {2 * (b * d + a * c), 2 * (b * c - a * d), a * a + b * b - c * c - d * d}}};
    for (Vector3& row : turn) {
        for (double& number : row) {
            number = std::round(1e7 * number / (a * a + b * b + c * c + d * d)) / 1e7;
        }
    }
    Vector3 steps = niftiSteps(header);
    steps[kZ] *= header.pixdim[0] < 0 ? -1 : 1;
    const Vector3 origin{decimalOf(header.qoffset_z), decimalOf(header.qoffset_y),
                         decimalOf(header.qoffset_x)};
    return turnedAboutZ(World::at(origin, turn).fromSource.after(Placement::scaling(steps)));
}

/// A qform cannot shear. Averaging with the inverse's transpose leads to the nearest map that does not.
Direction withoutShear(Direction turn) {
    for (int round = 0; round < 30; ++round) {
        const Placement inverse = World::at({}, turn).fromSource.inverse();
        for (const Axis row : kAxes) {
            for (const Axis column : kAxes) {
                turn[row][column] = (turn[row][column] + inverse.rows[column][row]) / 2;
            }
        }
    }
    return turn;
}

void setQform(nifti_1_header& header, const Placement& toWorld) {
    const Placement own = turnedAboutZ(toWorld);
    Direction r = withoutShear(own.direction());
    const double determinant = r[kZ][kZ] * (r[kY][kY] * r[kX][kX] - r[kY][kX] * r[kX][kY]) -
                               r[kZ][kY] * (r[kY][kZ] * r[kX][kX] - r[kY][kX] * r[kX][kZ]) +
                               r[kZ][kX] * (r[kY][kZ] * r[kX][kY] - r[kY][kY] * r[kX][kZ]);
    header.pixdim[0] = determinant < 0 ? -1 : 1;
    for (Vector3& row : r) {
        row[kZ] *= header.pixdim[0];
    }
    // Each row is the quaternion times four times one of its parts. The largest has the least rounding.
    const Vector3 turning{r[kY][kX] - r[kX][kY], r[kX][kZ] - r[kZ][kX], r[kZ][kY] - r[kY][kZ]};
    const Vector3 pairs{r[kY][kX] + r[kX][kY], r[kX][kZ] + r[kZ][kX], r[kZ][kY] + r[kY][kZ]};
    const double trace = r[kX][kX] + r[kY][kY] + r[kZ][kZ];
    const std::array<std::array<double, 4>, 4> products{
        {{1 + trace, turning[kX], turning[kY], turning[kZ]},
         {turning[kX], 1 + 2 * r[kX][kX] - trace, pairs[kZ], pairs[kY]},
         {turning[kY], pairs[kZ], 1 + 2 * r[kY][kY] - trace, pairs[kX]},
         {turning[kZ], pairs[kY], pairs[kX], 1 + 2 * r[kZ][kZ] - trace}}};
    std::size_t best = 0;
    for (std::size_t part = 1; part < products.size(); ++part) {
        best = products[part][part] > products[best][best] ? part : best;
    }
    const double scale = (products[best][0] < 0 ? -2 : 2) * std::sqrt(products[best][best]);
    header.quatern_b = static_cast<float>(products[best][1] / scale + 0.0);
    header.quatern_c = static_cast<float>(products[best][2] / scale + 0.0);
    header.quatern_d = static_cast<float>(products[best][3] / scale + 0.0);
    header.qoffset_x = static_cast<float>(own.rows[kX][3]);
    header.qoffset_y = static_cast<float>(own.rows[kY][3]);
    header.qoffset_z = static_cast<float>(own.rows[kZ][3]);
}

void setSform(nifti_1_header& header, const Placement& toWorld) {
    const Placement own = turnedAboutZ(toWorld);
    const auto setRow = [&](auto& stored, Axis row) {
        for (int column = 0; column < 4; ++column) {
            stored[column] = static_cast<float>(own.rows[row][column < 3 ? kX - column : column]);
        }
    };
    setRow(header.srow_x, kX);
    setRow(header.srow_y, kY);
    setRow(header.srow_z, kZ);
}

}  // namespace

ArrayPlace niftiPlace(const nifti_1_header& header) {
    ArrayPlace place{.toWorld = Placement::scaling(niftiSteps(header)),
                     .isStated = header.sform_code > 0 || header.qform_code > 0};
    if (header.sform_code > 0 && (header.qform_code <= 0 || isUsablePlacement(sformOf(header)))) {
        place.toWorld = sformOf(header);
    } else if (header.qform_code > 0) {
        place.toWorld = qformOf(header);
    }
    for (const auto& [code, name] : kNiftiLengthUnits) {
        place.unit = code == XYZT_TO_SPACE(header.xyzt_units) ? name : place.unit;
    }
    for (const Axis axis : kAxes) {
        if (kX - axis < header.dim[0]) {
            place.steps[axis] = tidyNumber(decimalOf(header.pixdim[3 - axis]), 7);
        }
    }
    return place;
}

void setNiftiPlace(nifti_1_header& header, const VolumeInfo& info) {
    const ArrayPlace place = ArrayPlace::of(
        info, [](const std::string& unit) { return niftiLengthCode(unit) != NIFTI_UNITS_UNKNOWN; });
    header.xyzt_units = static_cast<char>(header.xyzt_units | niftiLengthCode(place.unit));
    for (const Axis axis : kAxes) {
        header.pixdim[3 - axis] = static_cast<float>(place.steps[axis].value_or(0));
    }
    header.qform_code = header.sform_code = NIFTI_XFORM_SCANNER_ANAT;
    setQform(header, place.toWorld);
    setSform(header, place.toWorld);
}

}  // namespace voxkiln
