<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-voxkiln-project">
    <comment>Voxkiln project</comment>
    <sub-class-of type="application/json"/>
    <icon name="voxkiln"/>
    <glob pattern="*.voxkiln"/>
  </mime-type>
  <mime-type type="image/x-zeiss-czi">
    <comment>Zeiss CZI stack</comment>
    <glob pattern="*.czi"/>
  </mime-type>
  <mime-type type="image/x-zeiss-lsm">
    <comment>Zeiss LSM stack</comment>
    <sub-class-of type="image/tiff"/>
    <glob pattern="*.lsm"/>
  </mime-type>
  <mime-type type="image/x-nikon-nd2">
    <comment>Nikon ND2 stack</comment>
    <glob pattern="*.nd2"/>
  </mime-type>
  <mime-type type="image/x-imaris">
    <comment>Imaris stack</comment>
    <sub-class-of type="application/x-hdf"/>
    <glob pattern="*.ims"/>
  </mime-type>
  <mime-type type="image/x-metamorph-stack">
    <comment>MetaMorph stack</comment>
    <sub-class-of type="image/tiff"/>
    <glob pattern="*.stk"/>
  </mime-type>
  <mime-type type="image/x-nrrd">
    <comment>NRRD volume</comment>
    <glob pattern="*.nrrd"/>
    <glob pattern="*.nhdr"/>
  </mime-type>
  <mime-type type="image/x-metaimage">
    <comment>MetaImage volume</comment>
    <glob pattern="*.mha"/>
    <glob pattern="*.mhd"/>
  </mime-type>
  <mime-type type="image/x-nifti">
    <comment>NIfTI volume</comment>
    <glob pattern="*.nii"/>
    <glob pattern="*.nii.gz"/>
  </mime-type>
  <mime-type type="image/x-mrc">
    <comment>MRC volume</comment>
    <glob pattern="*.mrc"/>
  </mime-type>
  <mime-type type="image/x-leica-lif">
    <comment>Leica LIF project</comment>
    <glob pattern="*.lif"/>
    <glob pattern="*.lof"/>
    <glob pattern="*.xlef"/>
    <glob pattern="*.xlif"/>
  </mime-type>
  <mime-type type="image/x-olympus-fluoview">
    <comment>Olympus FluoView stack</comment>
    <glob pattern="*.oib"/>
    <glob pattern="*.oif"/>
  </mime-type>
  <mime-type type="image/x-deltavision">
    <comment>DeltaVision stack</comment>
    <glob pattern="*.dv"/>
    <glob pattern="*.r3d"/>
    <glob pattern="*.d3d"/>
  </mime-type>
  <mime-type type="image/x-metamorph-nd">
    <comment>MetaMorph acquisition</comment>
    <glob pattern="*.nd"/>
  </mime-type>
  <mime-type type="image/x-ome-zarr-zip">
    <comment>Zipped OME-Zarr</comment>
    <glob pattern="*.zarr.zip"/>
    <glob pattern="*.ozx"/>
  </mime-type>
</mime-info>
