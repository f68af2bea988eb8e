"""The PyTorch front end: torch.export, our decompositions, then the FX importer that comes with IREE."""
