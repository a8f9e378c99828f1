<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.voxkiln.Voxkiln</id>
  <name>Voxkiln</name>
  <summary>Filter 3D microscopy stacks on any GPU</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>BSD-3-Clause</project_license>
  <developer_name>The Voxkiln authors</developer_name>
  <description>
    <p>
      Open a stack, see it in 3D, tune filters live on a crop, and export the whole. What you previewed is what
      you export, even if the stack is larger than memory.
    </p>
    <ul>
      <li>Denoise, deconvolve, deskew, segment and measure</li>
      <li>Read TIFF, OME-Zarr, Imaris, CZI, ND2 and more, with their voxel size</li>
      <li>Run the same steps on many files, in the app or on the command line</li>
    </ul>
  </description>
  <launchable type="desktop-id">voxkiln.desktop</launchable>
  <provides>
    <binary>voxkiln</binary>
    <binary>voxkiln-gui</binary>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
