"""Telling changes of light from changes of the scene."""
