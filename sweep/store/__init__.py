"""The results folder: Parquet parts and the manifest."""
