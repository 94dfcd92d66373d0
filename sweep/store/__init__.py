"""The results folder: Parquet parts, the manifest, and what outlasts a change of the sweep."""
