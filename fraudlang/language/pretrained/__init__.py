"""Pretrained models of language: the shipped word-piece vectors, and sentence encoders."""
