"""Drives iree-compile and IREE's runtime, for iree-reshape-compile."""
