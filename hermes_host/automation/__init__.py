"""Turns that run unattended: manifests, schedules, activations and journals."""
