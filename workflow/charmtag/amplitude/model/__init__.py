"""The model file, and the amplitudes that it defines."""
