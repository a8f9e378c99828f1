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
        - "*.btf"
        - "*.czi"
        - "*.h5"
        - "*.hdf"
        - "*.hdf5"
        - "*.he5"
        - "*.ims"
        - "*.lsm"
        - "*.map"
        - "*.mha"
        - "*.mhd"
        - "*.mrc"
        - "*.nd2"
        - "*.nhdr"
        - "*.nii"
        - "*.nii.gz"
        - "*.nrrd"
        - "*.ome"
        - "*.rec"
        - "*.stk"
        - "*.tf2"
        - "*.tf8"
        - "*.tif"
        - "*.tiff"
        - "*.zarr"
  widgets:
    - command: voxkiln.filter
      display_name: Filter
