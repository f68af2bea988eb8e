"""Typed classes for the IREE ops that the bindings parse but ship no usable classes for."""
