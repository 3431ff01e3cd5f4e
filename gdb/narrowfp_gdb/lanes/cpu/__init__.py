"""Lanes of narrowfp's CPU runtime, in a live process or a core file."""
