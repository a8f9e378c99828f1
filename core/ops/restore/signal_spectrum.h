#pragma once

#include <complex>
#include <functional>
#include <vector>

#include "core/ops/noise/sample.h"
#include "core/ops/restore/psf.h"

namespace voxkiln {

/// How much signal and noise a stack has at each frequency. Where the blur has left too little signal to
/// measure, a power law continues it. From that follows how far a deconvolution can go.
class SignalSpectrum {
public:
    /// The specimen's power is `scale * pow(k^2 + corner^2, -exponent)`, with k in cycles per finest voxel.
    struct PowerLaw {
        double scale = 0;
        double corner = 0;
        double exponent = 1;

        double at(double squaredFrequency) const {
            return scale * std::pow(squaredFrequency + corner * corner, -exponent);
        }
    };

    /// `proportions` are those of proportionsOf.
    SignalSpectrum(const Sample& sample, const Psf& psf, const Vector3& proportions);

    const PowerLaw& specimen() const { return specimen_; }
    double noise() const { return noise_; }

    /// What gets nearest to the specimen: a Gaussian of the stack, in finest voxels, and so many plain steps
    /// of Richardson-Lucy from there.
    struct Schedule {
        double sigma = 0;
        double steps = 0;
    };
    Schedule bestSchedule() const;

private:
    struct Bin {
        double squaredFrequency = 0;
        double weight = 0;  ///< the frequencies that it stands for
        double power = 0;
        std::complex<double> transfer;
    };

    /// Scales the law to the bins, and returns how badly it then fits.
    double fit(PowerLaw& law) const;

    std::vector<Bin> bins_;
    PowerLaw specimen_;
    double noise_ = 0;
};

}  // namespace voxkiln
