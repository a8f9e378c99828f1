#pragma once

#include <stdexcept>

namespace voxkiln {

/// Base of all our exceptions. The message is one line that names the cause and, if there is one, the remedy.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A bad argument, step or parameter. The command line exits with status 2.
class UsageError : public Error {
public:
    using Error::Error;
};

/// A file cannot be read or written.
class FileError : public Error {
public:
    using Error::Error;
};

/// OpenCL is missing or has failed. A failed kernel build adds the compiler's log below the first line.
class DeviceError : public Error {
public:
    using Error::Error;
};

/// An allocation failed or would pass the budget.
class OutOfMemory : public Error {
public:
    using Error::Error;
};

class Cancelled : public Error {
public:
    Cancelled() : Error("cancelled") {}
};

}  // namespace voxkiln
