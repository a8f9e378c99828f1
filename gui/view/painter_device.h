#pragma once

#include <vtkContextDevice2D.h>
#include <vtkSmartPointer.h>

class QPainter;
class QSize;

namespace voxkiln {

/// Lets VTK's charts draw with `painter` and in its font. They then need no OpenGL, and are sharp on any
/// screen.
vtkSmartPointer<vtkContextDevice2D> deviceFor(QPainter& painter, const QSize& size);

}  // namespace voxkiln
