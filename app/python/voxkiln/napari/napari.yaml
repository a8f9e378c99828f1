name: voxkiln
display_name: Voxkiln
categories: [Image Processing, IO, Segmentation]
contributions:
  commands:
    - id: voxkiln.read
      title: Read a stack with Voxkiln
      python_name: voxkiln.napari._reader:reader_for
    - id: voxkiln.filter
      title: Apply an operation or a pipeline
      python_name: voxkiln.napari._widget:FilterWidget
  readers:
    - command: voxkiln.read
      accepts_directories: true
      filename_patterns:
        - "*.bmp"
        - "*.btf"
        - "*.czi"
        - "*.d3d"
        - "*.dcm"
        - "*.dicom"
        - "*.dv"
        - "*.h5"
        - "*.hdf"
        - "*.hdf5"
        - "*.hdr"
        - "*.hdr.gz"
        - "*.he5"
        - "*.ics"
        - "*.ids"
        - "*.img"
        - "*.img.gz"
        - "*.ims"
        - "*.jpeg"
        - "*.jpg"
        - "*.lif"
        - "*.lof"
        - "*.lsm"
        - "*.map"
        - "*.mha"
        - "*.mhd"
        - "*.mrc"
        - "*.nd"
        - "*.nd2"
        - "*.nhdr"
        - "*.nii"
        - "*.nii.gz"
        - "*.nrrd"
        - "*.oib"
        - "*.oif"
        - "*.ome"
        - "*.ozx"
        - "*.pic"
        - "*.png"
        - "*.r3d"
        - "*.rec"
        - "*.stk"
        - "*.tf2"
        - "*.tf8"
        - "*.tif"
        - "*.tiff"
        - "*.vtk"
        - "*.xlef"
        - "*.xlif"
        - "*.xml"
        - "*.zarr"
        - "*.zip"
  widgets:
    - command: voxkiln.filter
      display_name: Filter
