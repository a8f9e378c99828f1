#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/volume/volume.h"

// The definitions of the operations, written directly and in double. They share no arithmetic with the
// library.

namespace voxkiln::reference {

/// A complex volume is twice as long in x: each real part, then its imaginary part.
struct Array {
    Index3 size{};
    std::vector<double> values;

    static Array of(const Volume& volume, Frame frame = {});
    static Array from(const Index3& size, const std::function<double(const Index3&)>& valueAt);

    double at(const Index3& index) const {
        return values[(index[0] * size[1] + index[1]) * size[2] + index[2]];
    }
    double largestMagnitude() const;
};

/// By SciPy's name.
struct Edge {
    std::string mode = "reflect";
    double cval = 0;
};

using Reducer = double (*)(std::vector<double>& values);
double meanOf(std::vector<double>& values);
double sumOf(std::vector<double>& values);
/// NaN if any is.
double minimumOf(std::vector<double>& values);
double maximumOf(std::vector<double>& values);
double medianOf(std::vector<double>& values);

double windowAt(const std::function<double(const Index3&)>& voxel, const Index3& size, const Index3& centre,
                const Index3& window, const Edge& edge, Reducer reduce);
Array windowFilter(const Array& input, const Index3& window, const Edge& edge, Reducer reduce);
std::vector<double> gaussianWeights(double sigma, double truncate = 4);
Array gaussian(const Array& input, const Vector3& sigma, const Edge& edge = {}, double truncate = 4);
/// `order` is SciPy's: 0, 1 or 3.
Array zoom(const Array& input, const Index3& size, int order, bool antialias);
Array project(const Array& input, int axis, Reducer reduce);
Array map(const Array& input, const std::function<double(double)>& function);
Array above(const Array& input, double limit);
/// An axis of length 1 in `b` repeats.
Array difference(const Array& a, const Array& b);
double otsu(const Array& input, bool isInteger);
/// Count, minimum, maximum, mean, standard deviation, sum and NaNs, along x.
Array statistics(const Array& input);
double converted(double value, DType dtype);

}  // namespace voxkiln::reference
