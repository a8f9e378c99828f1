"""The napari plugin, which napari.yaml declares. It has no public names."""
