"""Pretrained networks, as plain functions over the hub's weights.

Importing transformers or timm costs more CPU than twenty frames do, so the networks on the
default path are written out here. Tests hold each to its library's result.
"""
