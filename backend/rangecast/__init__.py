"""Rangecast: species records and environmental layers in, validated maps out."""

__version__ = "0.1.0"
