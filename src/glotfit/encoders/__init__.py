"""Pretrained encoders: the catalogue, and all that touches transformers."""
