"""Models from and for other programs. Their conventions are known here, and nowhere else."""
